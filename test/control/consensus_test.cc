// Founding, replication, reads and elections.
#include <gtest/gtest.h>

#include "test/control/rig.h"
#include "test/support/results.h"

namespace colonnade::node::control {
namespace {

using sim::Crash;
using test::CodeOf;
using test::Must;

TEST(Founding, ALoneNodeIsReadyAtOnce) {
  Rig rig(1);
  EXPECT_LT(rig.world().now(), 20ms);
  EXPECT_EQ(rig[0].status().role, Role::kLeader);
  EXPECT_EQ(rig[0].catalog()->members.size(), 1U);
  EXPECT_TRUE(rig.Write(0, "a"));
}

TEST(Founding, ThreePeersFormOneCluster) {
  for (uint64_t seed = 1; seed <= 20; ++seed) {
    Rig rig(3, seed);
    EXPECT_LT(rig.world().now(), 300ms) << seed;
    for (size_t node = 0; node < 3; ++node) {
      EXPECT_EQ(rig[node].status().cluster, rig[0].status().cluster);
      EXPECT_EQ(rig[node].catalog()->members.size(), 3U);
      EXPECT_TRUE(rig.Write(node, fmt::format("from {}", node)));
    }
    EXPECT_TRUE(rig.Converges());
  }
}

TEST(Founding, WaitsForEveryListedPeer) {
  Rig rig(3, 1, Rig::Begin::kStopped);
  Must(rig.Start(0));
  Must(rig.Start(1));
  EXPECT_EQ(CodeOf(rig.Read(0)), "57P03");
  EXPECT_EQ(rig[0].status().cluster, ClusterId{});
  EXPECT_GT(rig.CountLogged("n2:7400 is unreachable"), 0U);
  Must(rig.Start(2));
  EXPECT_TRUE(rig.Converges());
}

TEST(Founding, RefusesPeersWithAnotherList) {
  Rig rig(3, 1, Rig::Begin::kStopped);
  rig.options(2).peers = {"n1:7400", "n2:7400"};
  for (size_t node = 0; node < 3; ++node) Must(rig.Start(node));
  EXPECT_EQ(CodeOf(rig.Read(0)), "57P03");
  EXPECT_GT(rig.CountLogged("was started with other peers"), 0U);
}

TEST(Founding, SurvivesAPowerCutAtEveryStep) {
  for (size_t victim = 0; victim < 2; ++victim) {
    for (uint64_t operations = 0; operations < 30; ++operations) {
      Rig rig(3, operations, Rig::Begin::kStopped);
      for (size_t node = 0; node < 3; ++node) Must(rig.Start(node));
      rig.host(victim).EndAtDiskOperation(operations, Crash::kPowerCut);
      rig.world().RunFor(300ms);
      rig.disk(victim).Heal();
      rig.Restart(victim, Crash::kPowerCut);
      EXPECT_TRUE(rig.Converges()) << victim << " " << operations;
    }
  }
}

TEST(Founding, SurvivesAFailedSync) {
  for (const char* path : {"catalog/ballot", "catalog/log/", "identity"}) {
    Rig rig(1, 1, Rig::Begin::kStopped);
    Must(rig.Start(0));
    rig.disk(0).FailNextSync(path);
    EXPECT_TRUE(rig.Write(0, "a")) << path;
    EXPECT_EQ(rig.disk(0).failed_syncs(), 1U) << path;
  }
}

TEST(Durability, ALoneNodeKeepsEveryAcknowledgedWrite) {
  Rig rig(1);
  for (int round = 0; round < 100; ++round) {
    rig.WriteMany(0, 1);
    rig.Restart(0, Crash::kPowerCut);
  }
  EXPECT_TRUE(rig.Converges());
}

TEST(Durability, AllNodesLosePowerTogether) {
  Rig rig(3);
  for (int round = 0; round < 30; ++round) {
    rig.WriteMany(round % 3, 3);
    for (size_t node = 0; node < 3; ++node) rig.Stop(node, Crash::kPowerCut);
    for (size_t node = 0; node < 3; ++node) Must(rig.Start(node));
  }
  EXPECT_TRUE(rig.Converges());
}

TEST(Durability, ARestartAppliesWhatItKnowsToBeCommittedWithoutALeader) {
  Rig rig(3);
  ASSERT_TRUE(rig.Write(0, "a") && rig.Write(0, "b") && rig.Converges());
  rig.world().RunFor(100ms);
  for (size_t node = 0; node < 3; ++node) rig.Stop(node);
  Must(rig.Start(1));
  EXPECT_TRUE(rig[1].catalog()->labels.by_name.contains("a"));
}

TEST(Proposals, BytesThatAreNoEditStopNothing) {
  Rig rig(3);
  EXPECT_TRUE(rig[rig.Follower()].Propose("\xff\xff\xff"));
  EXPECT_FALSE(rig[0].Propose(std::string(Consensus::kMaxEditBytes + 1, 'x')));
  EXPECT_TRUE(rig.Write(1, "a"));
  rig.Restart(0);
  EXPECT_TRUE(rig.Converges());
}

TEST(Proposals, AFollowerAppliesItsOwnWithoutWaitingForAHeartbeat) {
  Rig rig(3);
  rig.WriteMany(0, 1);
  const Duration began = rig.world().now();
  rig.WriteMany(rig.Follower(), 50);
  EXPECT_LT(rig.world().now() - began, 50 * 3ms);
}

TEST(Failover, FollowsAKillAtOnce) {
  for (uint64_t seed = 1; seed <= 20; ++seed) {
    Rig rig(seed % 2 == 0 ? 3 : 5, seed);
    rig.WriteMany(0, 2);
    const size_t survivor = rig.Follower();
    const Duration began = rig.world().now();
    rig.Stop(rig.Leader());
    EXPECT_TRUE(rig.Write(survivor, "after"));
    EXPECT_LT(rig.world().now() - began, 100ms) << seed;
  }
}

TEST(Failover, FollowsASilentDeathAfterTheTimeout) {
  Rig rig(3);
  const size_t survivor = rig.Follower();
  rig.Stop(rig.Leader(), Crash::kPowerCut);
  EXPECT_TRUE(rig.Write(survivor, "after", 2500ms));
}

TEST(Failover, SucceedsHoweverSlowTheDisks) {
  for (const Duration slowest : {100ms, 1000ms, 10'000ms}) {
    for (uint64_t seed = 1; seed <= 5; ++seed) {
      Rig rig(3, seed);
      const size_t survivor = rig.Follower();
      const uint64_t term = rig[survivor].status().term;
      rig.world().job_delays().disk = slowest;
      rig.Stop(rig.Leader());
      EXPECT_TRUE(rig.Read(survivor, 1s + 10 * slowest).ok());
      EXPECT_LE(rig[survivor].status().term, term + 2);
    }
  }
}

TEST(Failover, ShortPausesCauseNoElection) {
  Rig rig(3);
  const uint64_t term = rig[0].status().term;
  for (int round = 0; round < 60; ++round) {
    rig.host(round % 3).Pause(round % 3 == static_cast<int>(rig.Leader()) ? 700ms : 1500ms);
    rig.world().RunFor(2s);
  }
  EXPECT_EQ(rig[0].status().term, term);
}

TEST(Failover, OneCutLinkCausesNoElection) {
  for (const bool outward : {false, true}) {
    Rig rig(3);
    const size_t leader = rig.Leader();
    const size_t cut = rig.Follower();
    const uint64_t term = rig[leader].status().term;
    rig.network().Block(rig.host(outward ? leader : cut), rig.host(outward ? cut : leader));
    for (int second = 0; second < 60; ++second) {
      rig.WriteMany(leader, 1);
      rig.world().RunFor(1s);
    }
    rig.network().Heal();
    EXPECT_TRUE(rig.Converges());
    EXPECT_EQ(rig[cut].status().term, term);
  }
}

TEST(Failover, ADeposedLeaderFollowsInPlace) {
  Rig rig(3);
  rig.WriteMany(0, 1);
  const size_t old = rig.Leader();
  const size_t other = rig.Follower();
  rig.network().Isolate(rig.host(old));
  EXPECT_FALSE(rig.Write(old, "lost", 1s));
  EXPECT_TRUE(rig.Write(other, "kept"));
  rig.network().Heal();
  EXPECT_TRUE(rig.Converges());
  EXPECT_FALSE(rig.Shows(old, "lost"));
  EXPECT_EQ(rig[old].status().role, Role::kFollower);
}

TEST(Failover, ServiceReturnsWithTheMajority) {
  Rig rig(3);
  for (size_t round = 0; round < 10; ++round) {
    const size_t alone = round % 3;
    for (const size_t step : {1, 2}) rig.Stop((alone + step) % 3);
    rig.world().RunFor(20s);
    EXPECT_EQ(CodeOf(rig.Read(alone, 1s)), "57P03");
    Must(rig.Start((alone + 1) % 3));
    EXPECT_TRUE(rig.Write(alone, fmt::format("round {}", round), 3s));
    Must(rig.Start((alone + 2) % 3));
  }
  EXPECT_TRUE(rig.Converges());
}

TEST(Reads, APausedLeaderServesNothingStale) {
  Rig rig(3);
  const size_t old = rig.Leader();
  const size_t other = rig.Follower();
  rig.host(old).Pause(5s);
  ASSERT_TRUE(rig.Write(other, "new"));
  ASSERT_EQ(rig[old].status().role, Role::kLeader);
  EXPECT_TRUE(rig.Shows(old, "new"));
}

TEST(Reads, AStaleOneNeedsNoLeaderWithinItsBound) {
  Rig rig(3);
  ASSERT_TRUE(rig.Write(0, "a") && rig.Converges());
  rig.world().RunFor(600s);
  const auto read = [&](size_t node, Duration bound, Version least = 0) {
    return CodeOf(rig.world().Await(rig[node].ReadStale(bound, least, rig.In(node, 1s))));
  };
  for (size_t node = 0; node < 3; ++node) EXPECT_EQ(read(node, 0s), "ok");
  for (size_t node = 0; node < 3; ++node) rig.network().Isolate(rig.host(node));
  rig.world().RunFor(10s);
  for (size_t node = 0; node < 3; ++node) {
    EXPECT_EQ(read(node, 11s), "ok");
    EXPECT_EQ(read(node, 9s), "57P03");
    EXPECT_EQ(read(node, 300s, rig[node].catalog()->version), "ok");
  }
  EXPECT_EQ(read(0, 300s, rig[0].catalog()->version + 1), "57P03");
}

TEST(Clocks, SkewIsReportedAndBreaksNothing) {
  Rig rig(3, 1, Rig::Begin::kStopped);
  rig.host(1).JumpWallClock(1h);
  rig.host(2).JumpWallClock(-1h);
  for (size_t node = 0; node < 3; ++node) Must(rig.Start(node));
  rig.WriteMany(1, 5);
  const uint64_t term = rig[1].status().term;
  rig.host(1).JumpWallClock(-30min);
  rig.WriteMany(2, 5);
  rig.world().RunFor(2s);
  EXPECT_TRUE(rig.Converges());
  EXPECT_EQ(rig[0].status().term, term);
  EXPECT_LT(std::chrono::abs(rig[0].ReportOn(rig[1].self()).clock_skew - 30min), 10ms);
  EXPECT_LT(std::chrono::abs(rig[0].ReportOn(rig[2].self()).clock_skew + 1h), 10ms);
  EXPECT_GT(rig.CountLogged("the clock of n2:7400 is 3600 s behind"), 0U);
}

TEST(Idle, ANodeWakesAndSendsLittleAndNeverSyncs) {
  Rig rig(3);
  rig.world().RunFor(5s);
  const uint64_t packets = rig.network().packets_sent();
  const uint64_t syncs = rig.disk(0).syncs();
  rig.world().RunFor(100s);
  EXPECT_LT(rig.network().packets_sent() - packets, 100 * 70U);
  EXPECT_EQ(rig.disk(0).syncs(), syncs);
}

}  // namespace
}  // namespace colonnade::node::control
