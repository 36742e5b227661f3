#include "tablet/repair/scheduler.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <functional>
#include <set>

#include "catalog/leaving.h"
#include "tablet/repair/placement.h"
#include "test/support/modelled_cluster.h"

namespace colonnade::tablet {
namespace {

using test::ModelledCluster;

constexpr uint64_t kMiB = uint64_t{1} << 20;

uint64_t Total(const std::map<NodeId, uint64_t>& bytes) {
  uint64_t total = 0;
  for (const auto& [node, held] : bytes) total += held;
  return total;
}

void ExpectEven(const ModelledCluster& cluster) {
  const auto bytes = cluster.BytesByNode();
  const double mean = static_cast<double>(Total(bytes)) / static_cast<double>(bytes.size());
  for (const auto& [node, held] : bytes) EXPECT_NEAR(static_cast<double>(held) / mean, 1, 0.1);
}

TEST(Scheduler, AJoinEvensOutBytesWithLittleMoreThanTheLeastMovement) {
  for (const auto [nodes, joining, tables] :
       {std::tuple(3, 1, 4), {3, 2, 10}, {5, 1, 20}, {10, 5, 40}}) {
    SCOPED_TRACE(fmt::format("{} + {} nodes", nodes, joining));
    ModelledCluster cluster;
    for (int node = 0; node < nodes; ++node) cluster.AddNode();
    for (int table = 0; table < tables; ++table) cluster.AddTable(12, (1 + table % 4) * 50 * kMiB);
    ASSERT_GE(cluster.RunToRest(100 * kMiB, 1000), 0);
    const uint64_t before = cluster.bytes_moved();

    for (int node = 0; node < joining; ++node) cluster.AddNode();
    ASSERT_GE(cluster.RunToRest(100 * kMiB, 1000), 0);
    ExpectEven(cluster);
    const uint64_t least = Total(cluster.BytesByNode()) * joining / (nodes + joining);
    EXPECT_LT(cluster.bytes_moved() - before, least * 13 / 10);
  }
}

void Redefine(ModelledCluster& cluster, const std::function<void(catalog::Table&)>& change) {
  for (const auto tables = cluster.catalog().tables; const auto& [id, table] : tables) {
    auto changed = std::make_shared<catalog::Table>(*table);
    change(*changed);
    cluster.catalog().tables.Set(id, changed);
  }
}

TEST(Scheduler, ColocatedTabletsComeTogetherAndStaySoThroughRepairAndBalance) {
  ModelledCluster cluster;
  const NodeId doomed = cluster.AddNode();
  for (int node = 0; node < 4; ++node) cluster.AddNode();
  for (int table = 0; table < 3; ++table) cluster.AddTable(40, (1 + table) * 50 * kMiB, 2);
  Redefine(cluster, [](catalog::Table& table) { table.colocation = ObjectId{3}; });
  const auto expect_together = [&] {
    ASSERT_GE(cluster.RunToRest(500 * kMiB, 1000), 0);
    std::map<uint32_t, std::set<std::set<NodeId>>> placements;
    for (const auto& [id, table] : cluster.catalog().tables) {
      for (const auto& [tablet, slot] : table->partitions[0].tablets) {
        const std::vector<NodeId>& replicas = cluster.catalog().tablets.at(tablet)->replicas;
        placements[slot].emplace(replicas.begin(), replicas.end());
      }
    }
    for (const auto& [slot, sets] : placements) EXPECT_EQ(sets.size(), 1) << slot;
    ExpectEven(cluster);
  };
  expect_together();
  cluster.Kill(doomed);
  expect_together();
  cluster.AddNode();
  expect_together();
}

TEST(Scheduler, ALeavingNodeGoesEvenIfALateTableLiesOnIt) {
  ModelledCluster cluster;
  const NodeId leaving = cluster.AddNode();
  for (int node = 0; node < 2; ++node) cluster.AddNode();
  cluster.AddTable(3, kMiB);
  cluster.catalog().draining.Set(leaving, catalog::kLeaving);
  const Schedule schedule = MakeSchedule(cluster.catalog(), cluster.view(), 0);
  EXPECT_TRUE(schedule.changes.empty());
  EXPECT_EQ(schedule.drained, std::vector{leaving});
}

TEST(Scheduler, ALeavingNodeIsNoSpare) {
  ModelledCluster cluster;
  const std::vector first = {cluster.AddNode(), cluster.AddNode(), cluster.AddNode()};
  cluster.AddTable(1, kMiB);
  const NodeId spare = cluster.AddNode();
  cluster.Kill(first[0]);
  cluster.Kill(first[1]);
  const auto finds_spare = [&] {
    const catalog::Catalog& catalog = cluster.catalog();
    return RestoreQuorum(catalog, cluster.view(), *catalog.tablets.begin()->second).has_value();
  };
  cluster.catalog().draining.Set(spare, cluster.catalog().version);
  EXPECT_TRUE(finds_spare());
  cluster.catalog().draining.Set(spare, catalog::kLeaving);
  EXPECT_FALSE(finds_spare());
}

TEST(Scheduler, ReplicasFollowTheTablesNumberUpAndDown) {
  ModelledCluster cluster;
  const NodeId doomed = cluster.AddNode();
  for (int node = 0; node < 4; ++node) cluster.AddNode();
  cluster.AddTable(6, kMiB);
  const auto expect_copies = [&](size_t copies) {
    ASSERT_GE(cluster.RunToRest(100 * kMiB, 1000), 0);
    for (const auto& [id, tablet] : cluster.catalog().tablets)
      EXPECT_EQ(tablet->replicas.size() + tablet->retiring.size(), copies);
  };
  Redefine(cluster, [](catalog::Table& table) { table.replicas = 1; });
  expect_copies(1);
  Redefine(cluster, [](catalog::Table& table) { table.everywhere = true; });
  expect_copies(5);
  cluster.Kill(doomed);
  expect_copies(4);
  cluster.AddNode();
  expect_copies(5);
}

TEST(Scheduler, TheMostEndangeredTabletsAreRepairedFirst) {
  ModelledCluster cluster;
  std::set<NodeId> dead;
  for (int node = 0; node < 8; ++node) {
    const NodeId id = cluster.AddNode();
    if (node == 0) dead.insert(id);
  }
  for (int table = 0; table < 20; ++table) cluster.AddTable(7, 500 * kMiB, 2 + table % 2);
  cluster.Kill(*dead.begin());
  const catalog::Catalog before = cluster.catalog();
  const Schedule schedule = cluster.Step(0);
  std::vector<size_t> copies;
  for (const auto& change : schedule.changes) {
    copies.push_back(before.tablets.at(TabletId{change.set_replicas().tablet()})->replicas.size());
  }
  EXPECT_TRUE(std::ranges::is_sorted(copies));
  EXPECT_EQ(copies.front(), 2);
  EXPECT_EQ(copies.back(), 3);
  EXPECT_EQ(copies.size(), 7 * 4) << "each living node's queue is full";
}

TEST(Scheduler, BalanceWaitsForItsWindowButRepairDoesNot) {
  ModelledCluster cluster;
  const NodeId first = cluster.AddNode();
  for (int node = 0; node < 2; ++node) cluster.AddNode();
  cluster.AddTable(12, kMiB);
  cluster.AddNode();
  cluster.catalog().settings.Set("balance_from", "22h");
  cluster.catalog().settings.Set("balance_until", "2h");
  const auto moves_at = [&](std::chrono::microseconds time) {
    return MakeSchedule(cluster.catalog(), cluster.view(), time.count()).changes.size();
  };
  EXPECT_EQ(moves_at(12h), 0);
  EXPECT_GT(moves_at(23h), 0);
  EXPECT_GT(moves_at(25h), 0);
  cluster.Kill(first);
  EXPECT_EQ(moves_at(12h), 12);
}

TEST(Scheduler, AClusterLosesAZoneAndRecovers) {
  ModelledCluster cluster;
  std::vector<NodeId> lost;
  for (int node = 0; node < 24; ++node) {
    const NodeId id = cluster.AddNode(std::to_string(node % 4));
    if (node % 4 == 0) lost.push_back(id);
  }
  for (int table = 0; table < 20; ++table) cluster.AddTable(48, 100 * kMiB);
  for (const NodeId node : lost) cluster.Kill(node);
  ASSERT_GE(cluster.RunToRest(200 * kMiB, 1000), 0);
  for (const auto& [id, tablet] : cluster.catalog().tablets) {
    std::set<std::string> zones;
    for (const NodeId replica : tablet->replicas)
      zones.insert(cluster.catalog().members.at(replica).zone);
    ASSERT_EQ(zones, (std::set<std::string>{"1", "2", "3"}));
    ASSERT_TRUE(tablet->retiring.empty());
  }
  ExpectEven(cluster);
}

}  // namespace
}  // namespace colonnade::tablet
