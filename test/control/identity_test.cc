// Data directories that are wiped, foreign, copied, moved or of a later release.
#include "node/cluster/control/identity.h"

#include <gtest/gtest.h>

#include "node/cluster/control/protocol.h"
#include "raft/twin_file.h"
#include "test/control/rig.h"
#include "test/support/results.h"

namespace colonnade::node::control {
namespace {

using sim::Crash;
using test::CodeOf;
using test::Must;

TEST(Identity, ANodeThatLostItsStateFoundsNothingAndRejoins) {
  for (const std::string_view lost : {"catalog/log/", "catalog/ballot", "catalog/", ""}) {
    Rig rig(3);
    rig.WriteMany(0, 3);
    const NodeStatus before = rig[0].status();
    rig.Stop(0);
    rig.Remove(0, lost);
    rig.network().Isolate(rig.host(0));
    Must(rig.Start(0));
    EXPECT_FALSE(rig.Write(0, "alone")) << lost;
    rig.network().Heal();
    EXPECT_TRUE(rig.Converges()) << lost;
    EXPECT_EQ(rig[0].status().cluster, before.cluster);
    EXPECT_EQ(rig[0].self() == before.id, lost == "catalog/log/");
    EXPECT_EQ(rig[0].catalog()->members.size(), 3U);

    rig.world().RunFor(2s);
    rig.Stop(1);
    EXPECT_TRUE(rig.Write(0, "it votes again")) << lost;
  }
}

TEST(Identity, EveryNodeIsWipedInTurn) {
  Rig rig(3);
  rig.Set("image_entries", "5");
  for (size_t round = 0; round < 6; ++round) {
    rig.Stop(round % 3, round < 3 ? Crash::kKill : Crash::kPowerCut);
    rig.disk(round % 3).Wipe();
    Must(rig.Start(round % 3));
    rig.WriteMany(round % 3, 4);
    ASSERT_TRUE(rig.Eventually([&] { return rig.Voters() == "n0 n1 n2"; }));
    rig.world().RunFor(100ms);
  }
  EXPECT_TRUE(rig.Converges());
}

TEST(Identity, AWipedMajorityDoesNotStartAfresh) {
  Rig rig(3);
  rig.WriteMany(0, 1);
  for (const size_t node : {0, 1}) rig.Stop(node);
  for (const size_t node : {0, 1}) {
    rig.disk(node).Wipe();
    Must(rig.Start(node));
  }
  EXPECT_FALSE(rig.Write(0, "a"));
  EXPECT_EQ(rig[0].status().cluster, rig[2].status().cluster);
}

TEST(Identity, ADirectoryOfAnotherClusterIsKeptApart) {
  Rig rig(3);
  const size_t stranger = rig.Add();
  rig.options(stranger).join.clear();
  Must(rig.Start(stranger));
  Must(rig.Read(stranger));
  rig.Stop(stranger);
  rig.Stop(2);
  rig.disk(2).CopyFrom(rig.disk(stranger));
  Must(rig.Start(2));
  rig.WriteMany(0, 3);
  rig.world().RunFor(5s);
  EXPECT_FALSE(rig[0].catalog()->members.contains(rig[2].self()));
  EXPECT_TRUE(rig[2].catalog()->labels.by_name.empty());
  EXPECT_GT(rig.CountLogged("belongs to cluster"), 0U);
}

TEST(Identity, ANodeThatOnceRanAloneServesNothingWhenToldToJoinAnotherCluster) {
  Rig rig(1);
  const size_t stranger = rig.Add();
  const std::vector<std::string> seeds = std::exchange(rig.options(stranger).join, {});
  Must(rig.Start(stranger));
  ASSERT_TRUE(rig.Write(stranger, "its own"));
  rig.options(stranger).join = seeds;
  rig.Restart(stranger);
  EXPECT_NE(rig.Read(stranger).error().message().find("a cluster of its own"), std::string::npos);
  rig.options(stranger).join.clear();
  rig.Restart(stranger);
  EXPECT_TRUE(rig.Shows(stranger, "its own"));
}

TEST(Identity, ANodeThatWaitsForAPeerNamesIt) {
  Rig rig(2, 1, Rig::Begin::kStopped);
  Must(rig.Start(0));
  EXPECT_NE(rig.Read(0).error().hint().find("n1:7400"), std::string::npos);
}

TEST(Identity, ACopyOfARunningNodeStaysOutForGood) {
  Rig rig(3);
  const size_t copy = rig.Add();
  rig.disk(copy).CopyFrom(rig.disk(1));
  Must(rig.Start(copy));
  EXPECT_NE(rig.Read(copy).error().message().find("is a copy of node"), std::string::npos);
  EXPECT_TRUE(rig.Write(1, "the original serves"));
  rig.Stop(1);
  rig.Stop(copy);
  EXPECT_EQ(CodeOf(rig.Start(copy)), "55006");
}

TEST(Identity, AnOriginalThatItsCopyReplacedStaysOut) {
  Rig rig(3);
  const size_t copy = rig.Add();
  rig.Stop(1);
  rig.disk(copy).CopyFrom(rig.disk(1));
  Must(rig.Start(copy));
  EXPECT_TRUE(rig.Write(copy, "a"));
  Must(rig.Start(1));
  EXPECT_NE(rig.Read(1).error().message().find("has taken its place"), std::string::npos);
  EXPECT_TRUE(rig.Write(copy, "b"));
}

TEST(Identity, ADirectoryPutBackFromAnOldCopyCatchesUp) {
  Rig rig(3);
  const size_t node = rig.Follower();
  sim::SimDisk backup;
  backup.CopyFrom(rig.disk(node));
  rig.WriteMany(node, 5);
  rig.Stop(node);
  rig.disk(node).CopyFrom(backup);
  Must(rig.Start(node));
  EXPECT_TRUE(rig.Converges());
}

TEST(Identity, AllNodesMoveAndTwoSwapAddresses) {
  for (const size_t size : {1, 3, 5}) {
    Rig rig(size);
    rig.WriteMany(0, 2);
    std::vector<std::string> moved = {"n1:7400", "n0:7400", "m2:7400", "m3:7400", "m4:7400"};
    for (size_t node = 0; node < size; ++node) rig.Stop(node);
    for (size_t node = 0; node < size; ++node) {
      rig.Move(node, moved[node]);
      rig.options(node).peers.clear();
      rig.options(node).join = {moved[size - 1]};
    }
    for (size_t node = 0; node < size; ++node) Must(rig.Start(node));
    EXPECT_TRUE(rig.Converges());
    rig.world().RunFor(2s);
    EXPECT_EQ(rig[0].catalog()->members.size(), size);
    for (size_t node = 0; node < size; ++node) {
      EXPECT_EQ(rig[0].catalog()->members.at(rig[node].self()).address, moved[node]);
    }
  }
}

TEST(Identity, ACatalogWithoutOneIsRefused) {
  Rig rig(1);
  rig.Stop(0);
  rig.Remove(0, kIdentityPath);
  const auto before = rig.Contents(0);
  EXPECT_EQ(CodeOf(rig.Start(0)), "XX001");
  EXPECT_TRUE(rig.Contents(0) == before);
}

TEST(Identity, ANewerDirectoryIsRefusedWithNoFileChanged) {
  Rig rig(1);
  rig.Stop(0);
  Must(raft::TwinFile::Create(rig.disk(0), kIdentityPath, kDirectoryFormat + 1, "?"));
  const auto before = rig.Contents(0);
  EXPECT_EQ(CodeOf(rig.Start(0)), "0A000");
  EXPECT_TRUE(rig.Contents(0) == before);
}

TEST(Identity, FlagsThatCanFoundNothingAreRefused) {
  Rig rig(2, 1, Rig::Begin::kStopped);
  rig.options(0).peers = {"n1:7400"};
  EXPECT_EQ(CodeOf(rig.Start(0)), "22023");
  rig.options(1).peers.clear();
  rig.options(1).observer = true;
  EXPECT_EQ(CodeOf(rig.Start(1)), "22023");
}

Task<Result<Message>> Echo(Message request) {
  if (request.body.empty()) co_return Error(sqlstate::kDiskFull, "no room").WithHint("make some");
  co_return request;
}

TEST(Peers, CarryCallsAndTheirErrorsOnlyToTheNodeMeant) {
  Rig rig(3);
  const NodeId callee = rig[1].self();
  const auto offer = [&] {
    rig[1].peers().OnCall(Service::kFetchParts,
                          [](NodeId, Message request) { return Echo(std::move(request)); });
  };
  const auto call = [&](size_t from, std::string body) {
    return rig.world().Await(rig[from].peers().Call(callee, Service::kFetchParts, Lane::kBulk,
                                                    {std::move(body), Buffer::Copy("bulk")},
                                                    rig.In(from, 10s)));
  };
  offer();
  for (const size_t from : {0, 1}) {
    EXPECT_EQ(Must(call(from, "body")).payload.view(), "bulk");
    EXPECT_EQ(call(from, "").error().hint(), "make some");
  }

  const Duration began = rig.world().now();
  rig.Stop(1);
  EXPECT_EQ(CodeOf(call(0, "body")), "57P03");
  EXPECT_FALSE(rig[0].peers().IsAlive(callee));
  rig.disk(1).Wipe();
  Must(rig.Start(1));
  offer();
  EXPECT_EQ(CodeOf(call(0, "body")), "57P03");
  EXPECT_LT(rig.world().now() - began, 100ms);
}

}  // namespace
}  // namespace colonnade::node::control
