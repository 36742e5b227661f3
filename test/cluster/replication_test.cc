#include <set>

#include "node/cluster/control/consensus.h"
#include "node/cluster/services.h"
#include "test/cluster/cluster_fixture.h"
#include "test/support/node_session.h"

namespace colonnade::node {
namespace {

// As in a larger cluster, even the smallest write goes through the pipeline and the journal.
class Replication : public ClusterTest {
 protected:
  Replication() { Run("ALTER SYSTEM SET inline_write_bytes = '0B'"); }
};

class InlineWrites : public ClusterTest {
 protected:
  uint64_t InlineBytes(size_t node) {
    uint64_t bytes = 0;
    for (const auto& [id, tablet] : cluster.node(node)->services().consensus.catalog()->tablets)
      bytes += tablet->inline_bytes;
    return bytes;
  }
};

TEST_F(Replication, SmallWritesAreFlushedAndMergedIntoTheSameFewFilesEverywhere) {
  Run("ALTER SYSTEM SET flush_batches = 4");
  for (int64_t id = 0; id < 400; id += 4) {
    InsertEach(id, 4, id % 3);
    cluster.world().RunFor(100ms);
  }
  ASSERT_TRUE(Becomes(cluster, 0, "SELECT sum(batches) < 4, sum(segments) < 12 FROM system.tablets",
                      "t|t"));
  cluster.world().RunFor(20s);
  EXPECT_LT(SegmentFiles(cluster, 0).size(), 12);
  for (size_t node = 0; node < 3; ++node) {
    EXPECT_EQ(SegmentFiles(cluster, node), SegmentFiles(cluster, 0));
    EXPECT_EQ(Totals(node), TotalsOf(400));
  }
}

TEST_F(Replication, AColdTabletIsFlushedInTime) {
  InsertEach(0, 1);
  cluster.world().RunFor(70s);
  EXPECT_EQ(cluster.Query(0, "SELECT sum(batches), sum(segments) FROM system.tablets"), "0|1");
}

TEST_F(Replication, OptimizeLeavesOneSegmentInATablet) {
  InsertEach(0, 5);
  Run("OPTIMIZE TABLE t", 1);
  InsertEach(5, 5);
  Run("OPTIMIZE TABLE t", 2);
  EXPECT_EQ(cluster.Query(0, "SELECT sum(batches), max(segments) FROM system.tablets"), "0|1");
  EXPECT_EQ(cluster.Query(0, "SELECT id FROM t"), "0\n1\n2\n3\n4\n5\n6\n7\n8\n9");
}

TEST_F(Replication, ASegmentLeavesItsCoordinatorOnce) {
  const uint64_t before = cluster.world().network().bytes_sent();
  Must(cluster.Load(0, "t", Csv(0, kBulk)));
  ASSERT_TRUE(BecomesHealthy(cluster, 0));
  const uint64_t size = SegmentFiles(cluster, 2).begin()->second.size();
  EXPECT_LT(cluster.world().network().bytes_sent() - before, 2.5 * size);
}

TEST_F(Replication, AFrozenReplicaDelaysNoWriteForLong) {
  for (size_t frozen = 0; frozen < 3; ++frozen) {
    const size_t writer = (frozen + 1) % 3;
    cluster.host(frozen).Pause(10s);
    const Duration start = cluster.world().now();
    Must(cluster.Load(writer, "t", Csv(static_cast<int64_t>(frozen) * kBulk, kBulk)));
    EXPECT_LT(cluster.world().now() - start, 3s);
    cluster.world().RunFor(10s);
  }
  EXPECT_EQ(Totals(2), TotalsOf(3 * kBulk));
}

TEST_F(Replication, ASlowFollowerAddsNothingToAWrite) {
  const size_t leader = *cluster.Leader();
  const auto time_writes = [&](int64_t first) {
    const Duration start = cluster.world().now();
    InsertEach(first, 200, leader);
    return cluster.world().now() - start;
  };
  const Duration usual = time_writes(0);
  cluster.world().network().Slow(cluster.host(leader), cluster.host((leader + 1) % 3), 500ms);
  EXPECT_LT(time_writes(200), 2 * usual);
}

TEST_F(Replication, AWriterPausedAtAnyPointAndFencedAcknowledgesOnlyWhatIsThere) {
  Run("ALTER SYSTEM SET replace_dead_after = '2s'");
  Run("ALTER SYSTEM SET retired_part_grace = '0ms'");
  const auto insert = [](sim::Cluster& on, int id, std::string& code) -> Task<> {
    code = CodeOf(co_await on.Send(0, SqlRequest{fmt::format("INSERT INTO t VALUES ({})", id)}));
  };
  std::set<std::string> codes;
  for (int id = 0; id < 30; ++id) {
    Must(cluster.WaitUntilReady());
    std::string code;
    cluster.clients().Spawn(insert(cluster, id, code));
    cluster.world().RunFor(id * 100us);
    cluster.host(0).Pause(10s);
    cluster.world().RunFor(10s);
    ASSERT_TRUE(cluster.world().RunUntil([&] { return !code.empty(); }));
    const std::string count =
        cluster.Query(1, fmt::format("SELECT count(id) FROM t WHERE id = {}", id));
    if (code == "40003") {
      EXPECT_THAT(count, testing::AnyOf("0", "1"));
    } else {
      EXPECT_EQ(count, code == "ok" ? "1" : "0") << code;
    }
    codes.insert(code);
  }
  EXPECT_TRUE(codes.contains("ok") && codes.size() > 1) << "the pauses missed the write";
}

TEST_F(Replication, ReplicasAgreeOnValuesThatAreComputedAnewEachTime) {
  Run("CREATE TABLE u (a float8 DEFAULT random(), b timestamptz DEFAULT now())");
  for (size_t round = 0; round < 6; ++round) {
    Run("INSERT INTO u DEFAULT VALUES", round % 3);
    Must(cluster.Restart((round + 1) % 3));
  }
  const std::string rows = Must(cluster.Sql(0, "SELECT * FROM u ORDER BY a")).Text();
  for (const size_t node : {1, 2})
    EXPECT_EQ(cluster.Query(node, "SELECT * FROM u ORDER BY a"), rows);
}

TEST_F(Replication, AReplicaThatWasDownFetchesWhatItMissed) {
  cluster.host(2).End(Crash::kPowerCut);
  Must(cluster.Load(0, "t", Csv(0, kBulk)));
  InsertEach(kBulk, 5);
  EXPECT_EQ(cluster.Query(0, "SELECT DISTINCT health FROM system.tablets"), "degraded");
  Must(cluster.Start(2));
  ASSERT_TRUE(BecomesHealthy(cluster, 0));

  cluster.host(0).End(Crash::kKill);
  cluster.host(1).End(Crash::kKill);
  EXPECT_EQ(cluster.Query(2, "SELECT count(*) FROM t", {.stale = true}), std::to_string(kBulk + 5));
}

TEST_F(Replication, AReadFillsAGapAtOnceFromTheOnlyOtherHolder) {
  cluster.host(2).End(Crash::kKill);
  Must(cluster.Load(0, "t", Csv(0, kBulk)));
  InsertEach(kBulk, 5);
  cluster.host(0).End(Crash::kPowerCut);
  Must(cluster.Start(2));
  EXPECT_EQ(Totals(2), TotalsOf(kBulk + 5));
}

TEST_F(Replication, DamageAnywhereInASegmentIsNeverServedAndIsRepaired) {
  Must(cluster.Load(0, "t", Csv(0, kBulk)));
  ASSERT_TRUE(BecomesHealthy(cluster, 0));
  const std::string query = "SELECT sum(id), max(note), sum(length(note)) FROM t";
  const std::string expected = Must(cluster.Sql(0, query)).Text();
  const auto files = SegmentFiles(cluster, 1);
  const auto& [path, bytes] = *files.begin();
  for (const size_t offset : {size_t{100}, bytes.size() / 2, bytes.size() - 30, bytes.size() - 1}) {
    cluster.host(1).End(Crash::kKill);
    cluster.host(1).disk().FlipBit(path, offset);
    Must(cluster.Start(1));
    EXPECT_EQ(cluster.Query(1, query), expected);
    EXPECT_TRUE(SegmentFiles(cluster, 1) == files) << offset;
  }
}

TEST_F(Replication, DamageInEveryFileThatMarksApplyToIsRepaired) {
  Must(cluster.Sql(0, "CREATE TABLE u (id bigint, note text) WITH (tablets = 1)"));
  for (int64_t load = 0; load < 3; ++load) {
    Must(cluster.Load(0, "u", Csv(load * 10 * kBulk, 10 * kBulk)));
    Must(cluster.Sql(
        0, fmt::format("DELETE FROM u WHERE id / {} = {} AND note < '18'", 10 * kBulk, load)));
  }
  ASSERT_TRUE(BecomesHealthy(cluster, 0));
  const std::string expected = Must(cluster.Sql(0, "SELECT sum(id) FROM u")).Text();
  cluster.host(1).End(Crash::kKill);
  for (const auto& [path, bytes] : SegmentFiles(cluster, 1))
    cluster.host(1).disk().FlipBit(path, 100);
  Must(cluster.Start(1));
  EXPECT_EQ(cluster.Query(1, "SET distribution = never; SELECT sum(id) FROM u"), expected);
}

TEST_F(Replication, DamageMetAfterRowsWereSentIsNotSeenEither) {
  for (int64_t load = 0; load < 3; ++load) Must(cluster.Load(0, "t", Csv(load * kBulk, kBulk)));
  ASSERT_TRUE(BecomesHealthy(cluster, 0));
  const std::string expected = Must(cluster.Sql(0, "SELECT * FROM t")).Text();
  cluster.host(1).SetComputeThreads(1);
  for (const auto& [path, bytes] : SegmentFiles(cluster, 1))
    cluster.host(1).disk().FlipBit(path, bytes.size() / 2);
  EXPECT_TRUE(cluster.Query(1, "SELECT * FROM t") == expected);
}

TEST_F(Replication, DamageThatOnlyAColumnGroupsUpkeepMeetsIsNotSeenEither) {
  Run("CREATE COLUMN GROUP by_note ON t (note) DISTRIBUTED BY (note)");
  Must(cluster.Load(0, "t", Csv(0, kBulk)));
  ASSERT_TRUE(BecomesHealthy(cluster, 0));
  for (const auto& [path, bytes] : SegmentFiles(cluster, 1))
    cluster.host(1).disk().FlipBit(path, bytes.size() / 2);
  EXPECT_EQ(CodeOf(cluster.Sql(1, "DELETE FROM t WHERE id = 7")), "ok");
  EXPECT_EQ(cluster.Query(2, "SELECT count(note) FROM t"), std::to_string(kBulk - 1));
}

TEST_F(Replication, AFlushWaitsForAMajorityWhateverTheAckQuorum) {
  Run("CREATE TABLE u (a int) WITH (ack_quorum = 1); INSERT INTO u VALUES (1)");
  cluster.world().RunFor(1s);
  for (const size_t node : {1, 2}) cluster.host(node).disk().SetFreeBytes(1 << 20);
  cluster.world().RunFor(2s);
  Run("INSERT INTO u VALUES (2)");
  EXPECT_EQ(CodeOf(cluster.Sql(0, "OPTIMIZE TABLE u")), "53100");
}

TEST_F(Replication, CheckTableFindsDamageAndHasItRepaired) {
  Must(cluster.Load(0, "t", Csv(0, kBulk)));
  ASSERT_TRUE(BecomesHealthy(cluster, 0));
  EXPECT_EQ(cluster.Query(0, "CHECK TABLE t"), "");
  cluster.host(2).disk().FlipBit(SegmentFiles(cluster, 2).begin()->first, 999);
  EXPECT_THAT(cluster.Query(0, "CHECK TABLE t"), HasSubstr("|n2:7400|part "));
  ASSERT_TRUE(BecomesHealthy(cluster, 0));
  EXPECT_EQ(cluster.Query(0, "CHECK TABLE t"), "");
}

TEST_F(Replication, WithEveryCopyDamagedAQueryFailsAndIsNotShort) {
  InsertEach(0, 1);
  Must(cluster.Load(0, "t", Csv(1, kBulk)));
  ASSERT_TRUE(BecomesHealthy(cluster, 0));
  const auto [path, bytes] = *SegmentFiles(cluster, 0).begin();
  for (size_t node = 0; node < 3; ++node) cluster.host(node).disk().FlipBit(path, bytes.size() / 2);
  EXPECT_THAT(cluster.Query(0, "SELECT max(note) FROM t"),
              StartsWith("ERROR XX001: no node has a good copy"));
  cluster.host(1).disk().FlipBit(path, bytes.size() / 2);
  EXPECT_EQ(Totals(0), TotalsOf(kBulk + 1));
}

TEST_F(Replication, WhatWasStagedAndNeverCommittedIsRemoved) {
  Run("CREATE TABLE u (id bigint, note text)");
  Must(cluster.Load(0, "u", Csv(0, kBulk)));
  cluster.world().RunFor(1s);
  const auto committed = SegmentFiles(cluster, 1);
  EXPECT_EQ(CodeOf(cluster.Sql(0, "INSERT INTO t SELECT * FROM u; SELECT 1 / 0")), "22012");
  ASSERT_TRUE(cluster.world().RunUntil(
      [&] { return SegmentFiles(cluster, 1).size() > committed.size(); }, 1s));
  cluster.world().RunFor(20s);
  EXPECT_EQ(SegmentFiles(cluster, 1), committed);

  EXPECT_EQ(CodeOf(cluster.Sql(0, "INSERT INTO t SELECT * FROM u; SELECT 1 / 0")), "22012");
  cluster.host(0).End(Crash::kKill);
  cluster.world().RunFor(90s);
  EXPECT_EQ(SegmentFiles(cluster, 1), committed);

  Run("DROP TABLE u FORCE", 1);
  Must(cluster.Start(0));
  cluster.world().RunFor(20s);
  for (size_t node = 0; node < 3; ++node)
    EXPECT_THAT(SegmentFiles(cluster, node), testing::IsEmpty());
}

TEST_F(Replication, FullDisksRefuseWritesAndKeepReads) {
  Must(cluster.Load(0, "t", Csv(0, kBulk)));
  ASSERT_TRUE(BecomesHealthy(cluster, 0));
  for (size_t node = 0; node < 3; ++node) cluster.host(node).disk().SetFreeBytes((32 << 20) + 1000);
  cluster.world().RunFor(2s);
  EXPECT_EQ(CodeOf(cluster.Load(0, "t", Csv(kBulk, kBulk))), "53100");
  EXPECT_EQ(Totals(1), TotalsOf(kBulk));
  Run("DROP TABLE t FORCE; CREATE TABLE t (id bigint, note text)");
  cluster.world().RunFor(20s);
  Must(cluster.Load(0, "t", Csv(0, kBulk / 8)));
  EXPECT_EQ(Totals(2), TotalsOf(kBulk / 8));
}

TEST_F(Replication, ANodeWithAFullDiskStillAnswers) {
  cluster.host(2).disk().SetFreeBytes(1000);
  Must(cluster.Load(0, "t", Csv(0, kBulk)));
  EXPECT_EQ(Totals(2), TotalsOf(kBulk));
  cluster.host(2).disk().Heal();
  EXPECT_TRUE(BecomesHealthy(cluster, 0));
}

TEST_F(Replication, AFailedJournalSyncIsNeverCountedAsACopy) {
  InsertEach(0, 1);
  cluster.world().RunFor(1s);
  cluster.host(2).End(Crash::kKill);
  cluster.host(1).disk().FailNextSync("journal");
  InsertEach(1, 1);
  ASSERT_EQ(cluster.host(1).disk().failed_syncs(), 1);
  InsertEach(2, 1);

  cluster.host(0).End(Crash::kPowerCut);
  Must(cluster.Restart(1, Crash::kPowerCut));
  Must(cluster.Start(2));
  EXPECT_EQ(Totals(1), TotalsOf(3));
}

TEST_F(InlineWrites, LiveInTheLogAndTheImageUntilTheyAreFlushed) {
  cluster.host(2).End(Crash::kKill);
  InsertEach(0, 6);
  Run("UPDATE t SET note = 'changed' WHERE id < 2; DELETE FROM t WHERE id = 5");
  Must(cluster.Start(2));
  Must(cluster.WaitUntilReady());
  Run("CHECKPOINT");
  InsertEach(5, 5);
  for (size_t node = 0; node < 3; ++node) Must(cluster.Restart(node, Crash::kPowerCut));
  for (size_t node = 0; node < 3; ++node) {
    EXPECT_EQ(Totals(node), TotalsOf(10));
    EXPECT_GT(InlineBytes(node), 0);
    EXPECT_TRUE(SegmentFiles(cluster, node).empty());
  }
  EXPECT_EQ(cluster.Query(1, "CHECK TABLE t"), "");
  EXPECT_TRUE(BecomesHealthy(cluster, 0));

  Run("OPTIMIZE TABLE t");
  EXPECT_EQ(cluster.Query(2, "SELECT count(*), count(note) FROM t"), "10|2");
  EXPECT_EQ(InlineBytes(2), 0);
}

TEST_F(InlineWrites, AreOnlyForSmallWritesThatAMajorityOfAllNodesMayAcknowledge) {
  Run("CREATE TABLE two (a int) WITH (replicas = 2); CREATE TABLE all3 (a int) WITH (ack_quorum = "
      "3)");
  Run("INSERT INTO two VALUES (1)");
  Run("INSERT INTO all3 VALUES (1)");
  Run("INSERT INTO t VALUES (1, repeat('x', 40000))");
  EXPECT_EQ(InlineBytes(0), 0);
  InsertEach(0, 1);
  EXPECT_GT(InlineBytes(0), 0);
}

TEST_F(InlineWrites, PauseWhileAnyNodeIsLowOnSpace) {
  cluster.host(2).disk().SetFreeBytes(200 << 20);
  ASSERT_TRUE(Becomes(cluster, 0, "SELECT kind FROM system.events", "low_space"));
  InsertEach(0, 3);
  EXPECT_EQ(InlineBytes(0), 0);
}

TEST(TwoNodes, AcknowledgeNoWriteThatOnlyTheVoterHas) {
  sim::Cluster cluster(1);
  Must(cluster.Start(cluster.AddMachine()));
  Must(cluster.WaitUntilReady());
  Must(cluster.Sql(0, "CREATE TABLE t (id int); INSERT INTO t VALUES (1)"));
  cluster.host(1).End(Crash::kPowerCut);
  EXPECT_THAT(cluster.Query(0, "INSERT INTO t VALUES (2)"), HasSubstr("fewer than the 2 replicas"));
}

TEST_F(InlineWrites, StopBeforeTheyTakeTheRoomKeptForTheLog) {
  Run("ALTER SYSTEM SET low_space = '0B'");
  for (const size_t node : {1, 2}) cluster.host(node).disk().SetFreeBytes(30 << 20);
  cluster.world().RunFor(2s);
  std::string code = "ok";
  int64_t rows = -1;
  for (; code == "ok" && rows < 1000; ++rows) {
    code = CodeOf(
        cluster.Sql(0, fmt::format("INSERT INTO t VALUES ({}, repeat('x', 30000))", rows + 1)));
  }
  EXPECT_EQ(code, "53100");
  EXPECT_EQ(Totals(1), TotalsOf(rows));
  Run("DROP TABLE t FORCE");
}

TEST_F(InlineWrites, CommitAfterTheirTabletHasMoved) {
  test::NodeSession session(cluster, 0);
  ASSERT_EQ(session.Query("BEGIN; INSERT INTO t VALUES (0); SELECT count(*) FROM t"), "1");
  for (int added = 0; added < 2; ++added) Must(cluster.Start(cluster.AddMachine()));
  Must(cluster.WaitUntilReady());
  Run("ALTER SYSTEM DECOMMISSION NODE 'n1:7400'");
  Run("ALTER SYSTEM DECOMMISSION NODE 'n2:7400'");
  ASSERT_TRUE(Becomes(cluster, 0, "SELECT count(*) FROM system.nodes", "3"));
  Must(session.Run("COMMIT"));
  cluster.host(0).End(Crash::kPowerCut);
  EXPECT_EQ(Totals(3), TotalsOf(1));
}

TEST(LoneNode, KeepsEveryAcknowledgedRowThroughPowerCuts) {
  sim::Cluster cluster(1);
  Must(cluster.Sql(0, "CREATE TABLE t (id int)"));
  Must(cluster.Sql(0, "ALTER SYSTEM SET flush_batches = 3"));
  for (int id = 1; id <= 200; ++id) {
    if (id == 101) Must(cluster.Sql(0, "ALTER SYSTEM SET inline_write_bytes = '0B'"));
    Must(cluster.Sql(0, fmt::format("INSERT INTO t VALUES ({})", id)));
    Must(cluster.Restart(0, Crash::kPowerCut));
    cluster.world().RunFor(id % 7 * 30ms);
    ASSERT_EQ(cluster.Query(0, "SELECT count(*), sum(id) FROM t"),
              fmt::format("{}|{}", id, id * (id + 1) / 2));
  }
}

TEST(LoneNode, DoesNotTakeAFileThatItCannotOpenJustNowForLost) {
  sim::Cluster cluster(1);
  Must(cluster.Sql(0, "CREATE TABLE t (id bigint, note text)"));
  Must(cluster.Load(0, "t", Csv(0, kBulk)));
  cluster.host(0).disk().SetOpenFailureRate(1);
  EXPECT_EQ(CodeOf(cluster.Sql(0, "SELECT max(id) FROM t")), "57P03");
  cluster.host(0).disk().Heal();
  EXPECT_EQ(cluster.Query(0, "SELECT max(id) FROM t"), std::to_string(kBulk - 1));
}

TEST(FiveNodes, EveryNodeAnswersForTabletsThatItDoesNotHold) {
  sim::Cluster cluster(5);
  Must(cluster.Sql(
      0, "CREATE TABLE t (id bigint, note text) DISTRIBUTED BY (id) WITH (replicas = 1)"));
  Must(cluster.Load(1, "t", Csv(0, 1000)));
  Must(cluster.Sql(2, "OPTIMIZE TABLE t"));
  Must(cluster.Load(3, "t", Csv(1000, 1000)));
  EXPECT_EQ(cluster.Query(0, "SELECT count(*), count(DISTINCT node) FROM system.replicas"), "12|5");
  for (size_t node = 0; node < 5; ++node) {
    EXPECT_EQ(cluster.Query(node, "SELECT count(DISTINCT id) FROM t"), "2000");
  }
}

TEST(GrowingCluster, ReachesThreeCopiesByItself) {
  sim::Cluster cluster(1);
  Must(cluster.Sql(0, "CREATE TABLE t (id bigint, note text); INSERT INTO t VALUES (-1)"));
  Must(cluster.Load(0, "t", Csv(0, kBulk)));
  for (int added = 0; added < 2; ++added) Must(cluster.Start(cluster.AddMachine()));
  ASSERT_TRUE(Becomes(cluster, 0, "SELECT count(DISTINCT node), sum(rows) FROM system.replicas",
                      fmt::format("3|{}", 3 * (kBulk + 1))));
  cluster.world().RunFor(10s);
  cluster.host(0).End(Crash::kPowerCut);
  EXPECT_EQ(cluster.Query(1, "SELECT count(*) FROM t"), std::to_string(kBulk + 1));
}

}  // namespace
}  // namespace colonnade::node
