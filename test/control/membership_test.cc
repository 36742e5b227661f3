// Joining, leaving, and who votes.
#include <gtest/gtest.h>

#include "node/cluster/control/plan.h"
#include "test/control/rig.h"
#include "test/support/results.h"

namespace colonnade::node::control {
namespace {

using sim::Crash;
using test::CodeOf;
using test::Must;

// The voters, once they have had time to settle.
std::string SettledVoters(Rig& rig) {
  rig.world().RunFor(3s);
  return rig.Voters();
}

Status Drop(Rig& rig, size_t via, NodeId member) {
  return rig.world().Await(rig[via].DropMember(member, rig.In(via, 20s)));
}

Status Transfer(Rig& rig, size_t via, NodeId to) {
  return rig.world().Await(rig[via].TransferLeader(to, rig.In(via, 20s)));
}

TEST(Voters, StayOddAndAtMostFiveAsNodesJoinThroughAnyMember) {
  Rig rig(1);
  for (const char* expected :
       {"n0", "n0 n1 n2", "n0 n1 n2", "n0 n1 n2 n3 n4", "n0 n1 n2 n3 n4", "n0 n1 n2 n3 n4"}) {
    rig.WriteMany(rig.Join(rig.size() - 1), 2);
    EXPECT_EQ(SettledVoters(rig), expected);
  }
  EXPECT_TRUE(rig.Converges());
}

TEST(Voters, AreOddAfterAnyFounding) {
  for (const size_t founders : {2, 4, 6, 7}) {
    Rig rig(founders);
    EXPECT_EQ(std::ranges::count(SettledVoters(rig), 'n'), std::min<int>(5, (founders - 1) | 1));
    EXPECT_EQ(rig[0].catalog()->members.size(), founders);
  }
}

TEST(Voters, NeverIncludeAnObserver) {
  Rig rig(1);
  for (int i = 0; i < 3; ++i) rig.WriteMany(rig.Join(0, "", /*observer=*/true), 1);
  EXPECT_EQ(SettledVoters(rig), "n0");
  EXPECT_EQ(rig[1].status().role, Role::kObserver);
}

TEST(Voters, LoseOneThatRestartsAsAnObserver) {
  Rig rig(3);
  rig.Join();
  rig.options(0).observer = true;
  rig.Restart(0);
  EXPECT_EQ(SettledVoters(rig), "n1 n2 n3");
}

TEST(Voters, SpreadOverZones) {
  Rig rig(3);
  for (const char* zone : {"", "", "b", "b", "c"}) rig.Join(0, zone);
  EXPECT_TRUE(SettledVoters(rig).ends_with("n5 n6 n7")) << rig.Voters();
  EXPECT_EQ(std::ranges::count(rig.Voters(), 'n'), 5);
  const Version settled = rig[0].catalog()->version;
  rig.world().RunFor(30s);
  EXPECT_EQ(rig[0].catalog()->version, settled);
}

TEST(Voters, ADeadOneIsReplacedAfterTheSettingAndNotBefore) {
  Rig rig(3);
  rig.Join();
  rig.Set("replace_dead_after", "20s");
  rig.Stop(0, Crash::kPowerCut);
  rig.world().RunFor(15s);
  EXPECT_EQ(SettledVoters(rig), "n0 n1 n2");
  rig.world().RunFor(5s);
  EXPECT_EQ(SettledVoters(rig), "n1 n2 n3");
  rig.Stop(1);
  EXPECT_TRUE(rig.Write(2, "with two gone"));
  Must(rig.Start(0));
  EXPECT_TRUE(rig.Converges());
}

TEST(Voters, StayEvenOnlyUntilTheMemberThatTheyWaitForIsDead) {
  Rig rig(5);
  const size_t spare = rig.Join();
  rig.Set("replace_dead_after", "20s");
  rig.Stop(spare, Crash::kPowerCut);
  rig.world().RunFor(3s);
  Must(Drop(rig, 0, rig[4].self()));
  EXPECT_EQ(SettledVoters(rig), "n0 n1 n2 n3");
  rig.world().RunFor(20s);
  EXPECT_EQ(std::ranges::count(rig.Voters(), 'n'), 3);
  Must(rig.Start(spare));
  EXPECT_EQ(SettledVoters(rig), "n0 n1 n2 n3 n5");
}

TEST(Voters, ALeaderThatWakesFromALongPauseEvictsNobody) {
  Rig rig(3);
  rig.Join();
  rig.Set("replace_dead_after", "10s");
  for (size_t node = 0; node < 4; ++node) rig.host(node).Pause(node == rig.Leader() ? 60s : 61s);
  rig.world().RunFor(70s);
  EXPECT_EQ(rig.Voters(), "n0 n1 n2");
}

TEST(Voters, SettleWhenChangesRaceWithPartitions) {
  for (uint64_t seed = 1; seed <= 8; ++seed) {
    Rig rig(4, seed);
    rig.Set("replace_dead_after", "1s");
    Random& random = rig.world().random();
    for (int round = 0; round < 8; ++round) {
      const size_t leader = rig.Leader();
      if (round % 3 == 0) Must(rig.Start(rig.Add(random.Below(4))));
      rig.world().RunFor(rig.world().Between(0ms, 60ms));
      rig.network().Isolate(rig.host(leader));
      rig.Write((leader + 1) % 4, std::to_string(round), 3s);
      rig.world().RunFor(rig.world().Between(0s, 4s));
      rig.network().Heal();
    }
    EXPECT_TRUE(rig.Converges()) << seed;
    EXPECT_EQ(std::ranges::count(SettledVoters(rig), 'n'), 5) << seed;
  }
}

TEST(Drop, RemovesADeadMemberAndShutsItOut) {
  Rig rig(3);
  rig.Join();
  const NodeId dead = rig[1].self();
  rig.Stop(1);
  Must(Drop(rig, 3, dead));
  EXPECT_FALSE(rig[3].catalog()->members.contains(dead));
  EXPECT_EQ(SettledVoters(rig), "n0 n2 n3");
  EXPECT_EQ(CodeOf(Drop(rig, 0, dead)), "42704");

  Must(rig.Start(1));
  const Result<catalog::CatalogPtr> read = rig.Read(1);
  EXPECT_NE(read.error().message().find("has been removed"), std::string::npos);
  EXPECT_EQ(rig[0].catalog()->members.size(), 3U);
}

TEST(Drop, RemovesTheLeaderAtItsOwnRequest) {
  for (const size_t founders : {2, 3, 5}) {
    Rig rig(founders);
    SettledVoters(rig);
    const size_t leader = rig.Leader();
    Must(Drop(rig, leader, rig[leader].self()));
    EXPECT_EQ(CodeOf(rig.Read(leader)), "57P03");
    rig.Stop(leader);
    EXPECT_TRUE(rig.Converges());
    EXPECT_EQ(rig[rig.Leader()].catalog()->members.size(), founders - 1);
  }
}

TEST(Drop, ReplacesAWorkingVoterFirstSoThatAnotherMayFailAtOnce) {
  for (const size_t dropped : {0, 1, 2}) {
    Rig rig(3);
    const size_t spare = rig.Join();
    ASSERT_EQ(SettledVoters(rig), "n0 n1 n2");
    Must(Drop(rig, spare, rig[dropped].self()));
    rig.Stop(dropped);
    rig.Stop((dropped + 1) % 3);
    EXPECT_TRUE(rig.Write(spare, "after both")) << dropped;
  }
}

TEST(Drop, ReplacesAVoterFromTheZoneThatItLeavesShort) {
  Rig rig(3);
  for (const char* zone : {"b", "b"}) rig.Join(0, zone);
  ASSERT_EQ(SettledVoters(rig), "n0 n1 n2 n3 n4");
  for (const char* zone : {"b", "c"}) rig.Join(0, zone);
  ASSERT_TRUE(SettledVoters(rig).ends_with("n3 n4 n6")) << rig.Voters();
  // Either spare's zone has two voters, until this one goes.
  Must(Drop(rig, 6, rig[4].self()));
  EXPECT_TRUE(rig.Voters().ends_with("n3 n5 n6")) << rig.Voters();
}

TEST(Drop, RefusesToLeaveTheClusterUnableToCommit) {
  Rig lone(1);
  lone.Join(0, "", /*observer=*/true);
  EXPECT_EQ(CodeOf(Drop(lone, 1, lone[0].self())), "55000");

  Rig rig(3);
  rig.Stop(rig.Follower());
  EXPECT_EQ(CodeOf(Drop(rig, rig.Leader(), rig[rig.Follower()].self())), "57P03");
  EXPECT_TRUE(rig.Write(rig.Leader(), "still writable"));
}

TEST(Transfer, MovesTheLeadToAnyVoterFromAnyNode) {
  Rig rig(3);
  const size_t observer = rig.Join();
  for (const size_t to : {1, 2, 2, 0}) {
    Must(Transfer(rig, observer, rig[to].self()));
    EXPECT_EQ(rig.Leader(), to);
  }
  EXPECT_EQ(CodeOf(Transfer(rig, 0, rig[observer].self())), "55000");
  EXPECT_EQ(CodeOf(Transfer(rig, 0, NodeId{5})), "42704");
  const NodeId dead = rig[2].self();
  rig.Stop(2);
  EXPECT_EQ(CodeOf(Transfer(rig, 0, dead)), "57P03");
  EXPECT_TRUE(rig.Write(0, "a", 2s));
}

TEST(Transfer, ALeaderStepsAsideToALiveVoter) {
  for (size_t dead = 0; dead < 2; ++dead) {
    Rig rig(3);
    const size_t old = rig.Leader();
    rig.Stop(rig.Follower(dead));
    const Duration began = rig.world().now();
    rig.world().RunFor(5ms);
    rig.world().Await(rig[old].StepAside());
    EXPECT_NE(rig.Leader(), old);
    EXPECT_LT(rig.world().now() - began, 50ms);
  }
}

TEST(Plan, RaisesTheFeatureLevelOnceAllSupportIt) {
  Roster roster{.seats = {{{NodeId{1}}, 0, 2}, {{NodeId{2}}, 0, 1}}, .voters = {NodeId{1}}};
  const HealthByNode health = {{NodeId{1}, Health::kCurrent}, {NodeId{2}, Health::kDead}};
  EXPECT_FALSE(PlanStep(roster, health, NodeId{1}));
  roster.seats[1].feature_level = 3;
  EXPECT_EQ(PlanStep(roster, health, NodeId{1})->roster.feature_level, 2U);
}

// From any roster, the plan ends after a few steps, each of which leaves a majority answering.
TEST(Plan, AlwaysComesToRest) {
  for (uint64_t seed = 1; seed <= 3000; ++seed) {
    Random random(seed);
    Roster roster;
    HealthByNode health;
    for (uint64_t id = random.Between(1, 8); id > 0; --id) {
      const std::string zone(1, static_cast<char>('a' + random.Below(3)));
      roster.Put({{NodeId{id}, "", zone, {}, random.Chance(0.15)}, 0, 1});
      health[NodeId{id}] =
          id == 1 || random.Chance(0.6) ? Health::kCurrent : Health(random.Below(3));
      if (id == 1 || (roster.voters.size() < kMaxVoters && random.Chance(0.5))) {
        roster.voters.push_back(NodeId{id});
      }
    }
    for (int steps = 0; const std::optional<Step> step = PlanStep(roster, health, NodeId{1});) {
      ASSERT_LT(++steps, 20) << seed;
      ASSERT_TRUE(CanCommit(step->roster, health)) << seed;
      roster = step->roster;
    }
  }
}

}  // namespace
}  // namespace colonnade::node::control
