#include "catalog/replication.h"
#include "node/cluster/control/consensus.h"
#include "node/cluster/services.h"
#include "test/cluster/cluster_fixture.h"

namespace colonnade::node {
namespace {

class Healing : public testing::Test {
 protected:
  // Twelve tablets, each with a segment and a batch.
  void Found(size_t nodes, const std::string& options = "replicas = 3") {
    cluster_.emplace(nodes, 1, sim::Cluster::Begin::kStopped);
    for (size_t node = 0; node < nodes; ++node) {
      if (node < zones_.size()) cluster().options(node).zone = zones_[node];
      if (node < tags_.size()) cluster().options(node).tags = {tags_[node]};
      Must(cluster().Start(node));
    }
    Must(cluster().WaitUntilReady());
    Run("ALTER SYSTEM SET replace_dead_after = '20s'");
    Run(fmt::format("CREATE TABLE t (id bigint, note text) DISTRIBUTED BY (id) WITH ({})",
                    options));
    Write(1200);
    Run("OPTIMIZE TABLE t");
    Write(120);
    ASSERT_TRUE(BecomesHealthy(cluster(), 0));
  }

  sim::Cluster& cluster() { return *cluster_; }
  void Run(const std::string& sql, size_t node = 0) { Must(cluster().Sql(node, sql)); }
  std::string Query(const std::string& sql, size_t node = 0) { return cluster().Query(node, sql); }
  void Write(int64_t count, size_t node = 0) {
    Must(cluster().Load(node, "t", Csv(rows_, count)));
    rows_ += count;
  }
  void ExpectEveryRow(size_t node = 0) {
    EXPECT_EQ(Query("SELECT count(*), count(DISTINCT id) FROM t", node),
              fmt::format("{0}|{0}", rows_));
  }
  std::string ReplicasOn(size_t node) {
    return fmt::format("SELECT count(*) FROM system.replicas WHERE node = 'n{}:7400'", node);
  }
  std::string Events(size_t node = 0) {
    return Query("SELECT kind, subject FROM system.events", node);
  }

  std::vector<std::string> zones_;
  std::vector<std::string> tags_;
  int64_t rows_ = 0;
  std::optional<sim::Cluster> cluster_;
};

TEST_F(Healing, ADeadNodesReplicasAreRebuiltAndItClearsThemWhenItReturns) {
  Found(4);
  Run("ALTER SYSTEM SET balance_until = '0h'");
  cluster().host(3).End(Crash::kPowerCut);
  cluster().world().RunFor(15s);
  EXPECT_EQ(Query(ReplicasOn(3)), "9");
  ASSERT_TRUE(Becomes(cluster(), 0, ReplicasOn(3), "0"));
  ASSERT_TRUE(BecomesHealthy(cluster(), 0));
  ExpectEveryRow();

  Must(cluster().Start(3));
  cluster().world().RunFor(30s);
  EXPECT_THAT(SegmentFiles(cluster(), 3), testing::IsEmpty());
  EXPECT_EQ(Events(), "node_dead|n3:7400\ntablets_degraded|\ntablets_healthy|\nnode_back|n3:7400");
}

TEST_F(Healing, ANodeThatReturnsInTimeFetchesOnlyWhatItMissed) {
  Found(4);
  Write(24'000);
  Run("OPTIMIZE TABLE t");
  ASSERT_TRUE(BecomesHealthy(cluster(), 0));
  cluster().host(3).End(Crash::kKill);
  Write(120);
  const uint64_t before = cluster().world().network().bytes_sent();
  Must(cluster().Start(3));
  cluster().world().RunFor(2s);
  EXPECT_LT(cluster().world().network().bytes_sent() - before, 50'000);
  EXPECT_EQ(Query("SELECT DISTINCT health FROM system.tablets"), "healthy");
}

TEST_F(Healing, TheNextReplicaFlushesForADeadFirstOne) {
  Found(3);
  cluster().host(2).End(Crash::kKill);
  Run("ALTER SYSTEM SET flush_after = '1s'");
  EXPECT_TRUE(Becomes(cluster(), 0, "SELECT sum(batches) FROM system.tablets", "0"));
}

TEST_F(Healing, AJoinUnderSteadyWritesReachesBalanceAndThenNothingMoves) {
  Found(3);
  const size_t added = cluster().AddMachine();
  for (size_t node = 0; node < 3; ++node) {
    cluster().world().network().Slow(cluster().host(node), cluster().host(added), 30ms);
  }
  Must(cluster().Start(added));
  for (int round = 0; round < 100; ++round) {
    Write(24, round % 3);
    cluster().world().RunFor(100ms);
    for (const auto& [id, tablet] : cluster().node(0)->catalog()->tablets) {
      ASSERT_LE(tablet->replicas.size() + tablet->retiring.size(), 4);
    }
  }
  ASSERT_TRUE(BecomesHealthy(cluster(), 0));
  EXPECT_EQ(Query("SELECT DISTINCT replicas FROM system.nodes"), "9");
  uint64_t moves = 0;
  cluster().world().RunFor(30s);
  for (const auto& [id, tablet] : cluster().node(0)->catalog()->tablets) moves += tablet->epoch - 1;
  EXPECT_EQ(moves, 9);
  ExpectEveryRow(added);
}

TEST_F(Healing, ASingleCopyBouncedBetweenNodesUnderDelaysLosesNothing) {
  Found(3, "replicas = 1");
  Run("ALTER SYSTEM SET retired_part_grace = '0ms'");
  cluster().world().network().faults().straggling = 0.05;
  cluster().world().network().faults().duplication = 0.05;
  for (int round = 0; round < 30; ++round) {
    const std::string node = fmt::format("NODE 'n{}:7400'", round % 3);
    Run("ALTER SYSTEM DECOMMISSION " + node);
    cluster().world().RunFor(cluster().world().Between(100ms, 300ms));
    Run("ALTER SYSTEM CANCEL DECOMMISSION " + node);
    cluster().world().RunFor(cluster().world().Between(0ms, 1500ms));
    ExpectEveryRow(round % 3);
  }
  ASSERT_TRUE(BecomesHealthy(cluster(), 0));
  EXPECT_EQ(Query("CHECK TABLE t"), "");
}

TEST_F(Healing, ANewTableDoesNotCommitRowsToANodeThatHasLeftMeanwhile) {
  Found(4);
  Must(cluster().Sql(0,
                     "CREATE TABLE u (n int) DISTRIBUTED BY (n) WITH (replicas = 1, tablets = 8);"
                     "INSERT INTO u SELECT generate_series(1, 1000); SELECT count(*) FROM u",
                     {.transaction = "open", .begins_transaction = true}));
  Run("ALTER SYSTEM DECOMMISSION NODE 'n3:7400'");
  ASSERT_TRUE(Becomes(cluster(), 0, "SELECT count(*) FROM system.nodes", "3"));
  EXPECT_EQ(CodeOf(cluster().Sql(0, "COMMIT", {.transaction = "open"})), "40001");
}

TEST_F(Healing, TwoOfFiveNodesDrainWhileTablesAreDroppedAndTheLeaderDies) {
  Found(5);
  Run("CREATE TABLE u (id bigint, note text) DISTRIBUTED BY (id); INSERT INTO u SELECT * FROM t");
  Run("ALTER SYSTEM SET clone_bandwidth = '4kB'");
  Run("ALTER SYSTEM DECOMMISSION NODE 'n3:7400'");
  Run("ALTER SYSTEM DECOMMISSION NODE 'n4:7400'");
  EXPECT_THAT(Query("ALTER SYSTEM DECOMMISSION NODE 'n2:7400'"),
              HasSubstr("only 2 nodes would be left"));
  cluster().world().RunFor(1s);
  EXPECT_EQ(Query("SELECT DISTINCT kind, priority FROM system.tasks"), "decommission|normal");
  EXPECT_EQ(Query("SELECT count(*) FROM system.nodes WHERE state = 'decommissioning'"), "2");
  Run("DROP TABLE u");
  Must(cluster().Restart(*cluster().Leader(), Crash::kPowerCut));
  ASSERT_TRUE(Becomes(cluster(), 0, "SELECT count(*) FROM system.nodes", "3"));
  cluster().host(3).End(Crash::kPowerCut);
  cluster().host(4).End(Crash::kPowerCut);
  ASSERT_TRUE(BecomesHealthy(cluster(), 0));
  EXPECT_EQ(Query("SELECT count(*) FROM system.tasks"), "0");
  ExpectEveryRow();
}

TEST_F(Healing, ADrainThatBecomesImpossibleIsCancelledWithTheReason) {
  Found(5, "replicas = 4");
  cluster().host(4).End(Crash::kKill);
  Run("ALTER SYSTEM DECOMMISSION NODE 'n3:7400'");
  Run("ALTER SYSTEM DROP NODE 'n4:7400'");
  ASSERT_TRUE(Becomes(cluster(), 0, "SELECT DISTINCT state FROM system.nodes", "alive"));
  EXPECT_THAT(Query("SELECT message FROM system.events WHERE kind = 'decommission_cancelled'"),
              HasSubstr("only 3 nodes would be left"));
  EXPECT_TRUE(BecomesHealthy(cluster(), 0));
}

TEST_F(Healing, ANodeThatJoinsThroughOneJustRemovedDoesNotTakeThatVerdictForItsOwn) {
  Found(4);
  const size_t leader = *cluster().Leader();
  const std::string removed = cluster().host((leader + 1) % 4).address();
  Run(fmt::format("ALTER SYSTEM DROP NODE '{}'", removed), leader);
  const size_t added = cluster().AddMachine();
  cluster().options(added).join = {removed};
  Must(cluster().Start(added));
  EXPECT_TRUE(Becomes(cluster(), added, "SELECT count(*) FROM system.nodes", "4"));
}

TEST_F(Healing, ALeaderDrainsItself) {
  Found(4);
  const size_t leader = *cluster().Leader();
  const size_t other = (leader + 1) % 4;
  Run(fmt::format("ALTER SYSTEM DECOMMISSION NODE 'n{}:7400'", leader), other);
  ASSERT_TRUE(Becomes(cluster(), other, "SELECT count(*) FROM system.nodes", "3"));
  ExpectEveryRow(other);
  EXPECT_THAT(Events(other), HasSubstr(fmt::format("node_removed|n{}:7400", leader)));
}

TEST_F(Healing, AppendsGoOnAtOnceWhenATabletLosesItsQuorum) {
  Found(5);
  cluster().host(3).End(Crash::kKill);
  cluster().host(4).End(Crash::kKill);
  const Duration start = cluster().world().now();
  Write(240);
  EXPECT_LT(cluster().world().now() - start, 4s);
  Must(cluster().Start(3));
  Must(cluster().Start(4));
  ASSERT_TRUE(BecomesHealthy(cluster(), 0));
  ExpectEveryRow();
}

TEST_F(Healing, ATransactionFollowsATabletThatMovedAfterItsRowsWereStaged) {
  Found(3, "replicas = 1");
  // Its rows are staged at once, and its commit waits for a slow query.
  cluster().host(0).SetComputeThreads(1);
  std::optional<Result<sim::Answer>> answer;
  const auto send = [](sim::Cluster& on, std::string sql,
                       std::optional<Result<sim::Answer>>& into) -> Task<> {
    into = co_await on.Send(0, SqlRequest{std::move(sql)});
  };
  std::string sql = "INSERT INTO t SELECT id + 1000000 FROM t WHERE id < 120";
  for (int query = 0; query < 60; ++query) sql += "; SELECT sum(id) FROM t";
  cluster().world().job_delays().compute = 20ms;
  cluster().clients().Spawn(send(cluster(), sql, answer));
  cluster().world().RunFor(200ms);
  Run("ALTER SYSTEM DECOMMISSION NODE 'n1:7400'", 2);
  ASSERT_TRUE(cluster().world().RunUntil([&] { return answer.has_value(); }));
  EXPECT_EQ(CodeOf(*answer), "ok") << answer->error().message();
  EXPECT_EQ(Query(ReplicasOn(1)), "0");
  rows_ += 120;
  ExpectEveryRow();
}

TEST_F(Healing, ASlowSourceIsRaced) {
  Found(4);
  const size_t leader = *cluster().Leader();
  const size_t reader = (leader + 1) % 4;
  cluster().host((leader + 2) % 4).Pause(30s);
  const Duration start = cluster().world().now();
  ExpectEveryRow(reader);
  EXPECT_LT(cluster().world().now() - start, 100ms);
}

TEST_F(Healing, ReplicasThatAreWholeOnlyTogetherStillAnswer) {
  Found(3);
  cluster().host(2).End(Crash::kKill);
  for (size_t node = 0; node < 2; ++node) {
    size_t place = 0;
    for (const auto& [path, bytes] : SegmentFiles(cluster(), node)) {
      if (place++ % 2 == node) cluster().host(node).disk().FlipBit(path, bytes.size() - 1);
    }
  }
  ExpectEveryRow();
}

TEST_F(Healing, TheScrubberRepairsWhatNobodyReads) {
  Found(3);
  const auto files = SegmentFiles(cluster(), 1);
  for (const auto& [path, bytes] : files) cluster().host(1).disk().FlipBit(path, bytes.size() / 2);
  Run("ALTER SYSTEM SET scrub_interval = '10s'");
  cluster().world().RunFor(25s);
  EXPECT_EQ(SegmentFiles(cluster(), 1), files);
  EXPECT_EQ(Query("SELECT kind, subject, count(*) FROM system.events GROUP BY 1, 2"),
            "corruption|n1:7400|12");
}

TEST_F(Healing, LostDataFailsQueriesUntilTheOperatorAcceptsIt) {
  Found(3, "replicas = 1, tablets = 3");
  const std::string lost = Query("SELECT tablet_id FROM system.replicas WHERE node = 'n2:7400'");
  const std::string rows = Query("SELECT rows FROM system.tablets WHERE tablet_id = " + lost);
  cluster().host(2).End(Crash::kPowerCut);
  cluster().world().RunFor(30s);
  EXPECT_THAT(Query("SELECT sum(id) FROM t"),
              testing::AllOf(StartsWith("ERROR 57P03"), HasSubstr("tablet " + lost)));
  EXPECT_THAT(Query("ALTER SYSTEM ACCEPT LOSS OF TABLET " + lost), StartsWith("ERROR 57P03"));
  Write(30);

  Run("ALTER SYSTEM DROP NODE 'n2:7400'");
  EXPECT_THAT(Query("SELECT sum(id) FROM t"),
              testing::AllOf(StartsWith("ERROR XX001"), HasSubstr("tablet " + lost)));
  EXPECT_EQ(Query("ALTER SYSTEM ACCEPT LOSS OF TABLET " + lost), rows);
  rows_ -= std::stoll(rows);
  ExpectEveryRow();
  EXPECT_TRUE(BecomesHealthy(cluster(), 0));
}

TEST_F(Healing, ANodeThatSleptThroughAMoveDoesNotTakeThePartForLost) {
  tags_ = {"n0", "n1", "n2"};
  Found(3, "replicas = 1, tablets = 3");
  Run("ALTER SYSTEM SET retired_part_grace = '0ms'");
  const size_t leader = *cluster().Leader();
  const size_t behind = (leader + 1) % 3;
  cluster().world().RunFor(1s);
  cluster().world().network().Block(cluster().host(leader), cluster().host(behind));
  Run(fmt::format("ALTER DATABASE main SET tag = 'n{}'", leader), leader);
  cluster().world().RunFor(3s);
  cluster().world().network().Heal();
  EXPECT_EQ(cluster().Query(behind, "SELECT count(id) FROM t", {.stale = true}),
            std::to_string(rows_));
}

TEST_F(Healing, ALivingNodeWithTheOnlyCopyCannotBeDropped) {
  Found(3, "replicas = 1");
  EXPECT_THAT(Query("ALTER SYSTEM DROP NODE 'n2:7400'"), StartsWith("ERROR 55006"));
}

TEST_F(Healing, CopiesSpreadOverZonesAndIntoANewOne) {
  zones_ = {"a", "a", "b", "b"};
  Found(4);
  const auto fewest_zones = [&] {
    const catalog::CatalogPtr catalog = cluster().node(0)->catalog();
    size_t fewest = 3;
    for (const auto& [id, tablet] : catalog->tablets) {
      std::set<std::string> zones;
      for (const NodeId replica : tablet->replicas) zones.insert(catalog->members.at(replica).zone);
      fewest = std::min(fewest, zones.size());
    }
    return fewest;
  };
  EXPECT_EQ(fewest_zones(), 2);
  const size_t added = cluster().AddMachine();
  cluster().options(added).zone = "c";
  Must(cluster().Start(added));
  EXPECT_TRUE(cluster().world().RunUntil([&] { return fewest_zones() == 3; }));
  EXPECT_TRUE(BecomesHealthy(cluster(), 0));
}

TEST_F(Healing, AnEnsembleAndATagConfineTablets) {
  tags_ = {"ssd", "ssd", "hdd", "hdd", "hdd"};
  Found(5, "replicas = 2, ensemble = 3");
  EXPECT_EQ(Query("SELECT count(DISTINCT node) FROM system.replicas"), "3");
  EXPECT_THAT(Query("ALTER DATABASE main SET tag = 'tape'"), StartsWith("ERROR 42704"));
  Run("ALTER DATABASE main SET tag = 'ssd'");
  ASSERT_TRUE(BecomesHealthy(cluster(), 0));
  Run("CREATE TABLE u (a int)");
  EXPECT_EQ(Query("SELECT DISTINCT node FROM system.replicas ORDER BY 1"), "n0:7400\nn1:7400");
  ExpectEveryRow();
}

TEST_F(Healing, ADroppedTableIsRepairedWithinItsLastEnsemble) {
  Found(4, "replicas = 1, ensemble = 1");
  const size_t dead = Query(ReplicasOn(3)) == "0" ? 3 : 2;
  Run("ALTER TABLE t SET (replicas = 3, ensemble = 4)");
  cluster().world().RunFor(10s);
  ASSERT_NE(Query(ReplicasOn(dead)), "0");
  Run("DROP TABLE t");
  cluster().host(dead).End(Crash::kPowerCut);
  cluster().world().RunFor(40s);
  Run("UNDROP TABLE t");
  EXPECT_EQ(Query(ReplicasOn(dead)), "0");
  ExpectEveryRow();
}

TEST_F(Healing, WithAQuorumOfOneASingleReplicaAcknowledges) {
  Found(3, "ack_quorum = 1");
  cluster().host(2).End(Crash::kKill);
  cluster().host(1).disk().FailNextSync("journal");
  Run("INSERT INTO t VALUES (-1)");
  ++rows_;
  ExpectEveryRow(1);
}

TEST_F(Healing, ANodeThatAnswersButWhoseDiskHasDiedIsReplaced) {
  for (const bool hangs : {false, true}) {
    rows_ = 0;
    Found(4);
    size_t sick = 1;
    const auto role = [&] {
      return cluster().node(0)->services().consensus.RoleOf(cluster().node(sick)->status().id);
    };
    while (role() != Role::kFollower) ++sick;
    if (hangs) {
      cluster().host(sick).StallDisk(1h);
    } else {
      cluster().host(sick).disk().SetOpenFailureRate(1);
      cluster().host(sick).disk().FailNextSync("catalog");
    }
    Write(120);
    ASSERT_TRUE(Becomes(cluster(), 0, ReplicasOn(sick), "0")) << hangs;
    EXPECT_TRUE(cluster().world().RunUntil([&] { return role() == Role::kObserver; }));
    EXPECT_THAT(Events(), HasSubstr(fmt::format("node_dead|n{}:7400", sick)));
    ASSERT_TRUE(BecomesHealthy(cluster(), 0));
    ExpectEveryRow();
  }
}

TEST_F(Healing, TheNextReplicaFlushesForAFirstOneThatCannotReachTheLeader) {
  Found(3);
  Run("ALTER SYSTEM SET flush_after = '1s'");
  const size_t leader = *cluster().Leader();
  cluster().world().network().Block(cluster().host(leader), cluster().host((leader + 1) % 3));
  Write(120, leader);
  EXPECT_TRUE(Becomes(cluster(), leader, "SELECT sum(batches) FROM system.tablets", "0"));
}

TEST_F(Healing, ReplicasLeaveAFullDiskAndDoNotReturnUntilItHasRoom) {
  Found(4);
  cluster().host(3).disk().SetFreeBytes(20 << 20);
  Write(120);
  ASSERT_TRUE(Becomes(cluster(), 0, ReplicasOn(3), "0"));
  ASSERT_TRUE(BecomesHealthy(cluster(), 0));
  cluster().host(3).disk().SetFreeBytes(100 << 20);
  cluster().world().RunFor(10s);
  EXPECT_EQ(Query(ReplicasOn(3)), "0");
  cluster().host(3).disk().Heal();
  EXPECT_TRUE(Becomes(cluster(), 0, ReplicasOn(3), "9"));
  ExpectEveryRow();
}

TEST_F(Healing, ReplicasLeaveADiskThatTakesNoNewFile) {
  Found(4);
  cluster().host(3).disk().SetOpenFailureRate(1);
  Run("OPTIMIZE TABLE t");
  ASSERT_TRUE(Becomes(cluster(), 0, ReplicasOn(3), "0"));
  EXPECT_TRUE(BecomesHealthy(cluster(), 0));
}

TEST_F(Healing, ARaisedBandwidthAppliesToClonesThatWait) {
  Found(3);
  Write(24'000);
  Run("ALTER SYSTEM SET clone_bandwidth = '1kB'");
  Must(cluster().Start(cluster().AddMachine()));
  cluster().world().RunFor(5s);
  const std::string tasks = "SELECT count(*) FROM system.tasks";
  EXPECT_NE(Query(tasks), "0");
  Run("ALTER SYSTEM RESET clone_bandwidth");
  cluster().world().RunFor(3s);
  EXPECT_EQ(Query(tasks), "0");
}

TEST_F(Healing, ANodeThatLostItsCatalogKeepsItsOnlyCopiesUntilOthersHaveThem) {
  for (const bool moves : {false, true}) {
    rows_ = 0;
    tags_ = {"a", "a", "a"};
    Found(3, "replicas = 1");
    Run("ALTER DATABASE main SET tag = 'a'");
    cluster().host(2).End(Crash::kKill);
    RemoveFiles(cluster().host(2).disk(), "catalog/");
    // Without the tag it becomes no replica again, so the catalog never says that it has the rows.
    cluster().options(2).tags.clear();
    if (moves) {
      cluster().host(2).SetAddress("m2:7400");
      cluster().options(2).address = "m2:7400";
    }
    Must(cluster().Start(2));
    cluster().world().RunFor(90s);
    ASSERT_TRUE(BecomesHealthy(cluster(), 0)) << moves;
    ExpectEveryRow();
    EXPECT_THAT(SegmentFiles(cluster(), 2), testing::IsEmpty());
  }
}

TEST_F(Healing, LowSpaceRaisesAnAlertUntilItPasses) {
  Found(3);
  cluster().host(1).disk().SetFreeBytes(100 << 20);
  ASSERT_TRUE(
      Becomes(cluster(), 0, "SELECT kind, subject FROM system.events", "low_space|n1:7400"));
  cluster().host(1).disk().Heal();
  EXPECT_TRUE(Becomes(cluster(), 0, "SELECT kind FROM system.events", "low_space\nspace_freed"));
}

}  // namespace
}  // namespace colonnade::node
