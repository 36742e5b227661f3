#include "test/cluster/cluster_fixture.h"

namespace colonnade::node {
namespace {

using Requests = ClusterTest;

TEST_F(Requests, AWriteOnAnyNodeIsAtOnceVisibleOnEvery) {
  for (int64_t id = 0; id < 9; ++id) {
    InsertEach(id, 1, id % 3);
    for (size_t node = 0; node < 3; ++node) EXPECT_EQ(Totals(node), TotalsOf(id + 1));
  }
}

TEST_F(Requests, SeveralStatementsAreOneTransactionThatSeesItsOwnWork) {
  EXPECT_EQ(cluster.Query(1,
                          "CREATE TABLE u (a int); INSERT INTO u VALUES (1), (2); "
                          "INSERT INTO t VALUES (0); SELECT sum(a) FROM u"),
            "3");
  EXPECT_THAT(cluster.Query(2, "DROP TABLE u; INSERT INTO t VALUES (1); SELECT 1 / 0"),
              StartsWith("ERROR 22012"));
  EXPECT_EQ(cluster.Query(0, "SELECT sum(a) FROM u"), "3");
  EXPECT_EQ(Totals(0), TotalsOf(1));
}

TEST_F(Requests, ARunOfInsertsIsOnePartAndIsSeenByWhatFollows) {
  std::string script;
  for (int id = 0; id < 100; ++id) script += fmt::format("INSERT INTO t VALUES ({});", id);
  EXPECT_EQ(CodeOf(cluster.Sql(0, script + "INSERT INTO t VALUES (NULL)")), "23502");
  Run(script + "INSERT INTO t SELECT count(*) FROM t");
  EXPECT_EQ(Totals(1), TotalsOf(101));
  EXPECT_EQ(cluster.Query(1, "SELECT sum(batches) FROM system.tablets"), "2");
}

TEST_F(Requests, ATransactionBlockLiesWithinOneRequest) {
  Run("BEGIN; INSERT INTO t VALUES (0); COMMIT");
  Run("BEGIN; INSERT INTO t VALUES (1); ROLLBACK");
  EXPECT_EQ(CodeOf(cluster.Sql(0, "BEGIN")), "0A000");
  EXPECT_EQ(CodeOf(cluster.Sql(0, "BEGIN; INSERT INTO t VALUES (2)")), "0A000");
  EXPECT_EQ(CodeOf(cluster.Sql(0, "INSERT INTO t VALUES (3); COMMIT; SELECT 1")), "0A000");
  EXPECT_EQ(CodeOf(cluster.Sql(0, "INSERT INTO t VALUES (4); CHECKPOINT")), "25001");
  EXPECT_EQ(Totals(0), TotalsOf(1));
}

TEST_F(Requests, AnInsertOnANodeThatIsBehindUsesTheLatestTables) {
  const size_t leader = *cluster.Leader();
  const size_t behind = (leader + 1) % 3;
  cluster.world().network().Slow(cluster.host(leader), cluster.host(behind), 40ms);
  Run("DROP TABLE t; CREATE TABLE t (note text, id bigint); CREATE TABLE u (a int)", leader);
  Run("INSERT INTO t (id) VALUES (0)", behind);
  Run("CREATE TABLE v (a int)", leader);
  Run("INSERT INTO v VALUES (1)", behind);
  EXPECT_EQ(Totals(leader), TotalsOf(1));

  Run("ALTER TABLE v RENAME TO old; ALTER TABLE u RENAME TO v", leader);
  Run("INSERT INTO v VALUES (2)", behind);
  Run("ALTER TABLE v ALTER a SET DEFAULT 3", leader);
  Run("INSERT INTO v DEFAULT VALUES", behind);
  EXPECT_EQ(cluster.Query(leader, "SELECT sum(a) FROM v"), "5");
  Run("ALTER SCHEMA public RENAME TO other", leader);
  EXPECT_EQ(CodeOf(cluster.Sql(behind, "INSERT INTO v VALUES (4)")), "42P01");
}

TEST_F(Requests, ALabelledWriteTakesEffectOnceThroughAnyNodeAndAfterARestart) {
  const Response load = Must(cluster.Load(0, "t", Csv(0, kBulk), {.label = "load"})).response;
  const std::string insert = fmt::format("INSERT INTO t VALUES ({})", kBulk);
  const Response first = Must(cluster.Sql(0, insert, {.label = "insert"})).response;
  EXPECT_FALSE(load.duplicate || first.duplicate);
  Run("CHECKPOINT");
  for (size_t node = 0; node < 3; ++node) Must(cluster.Restart(node, Crash::kPowerCut));
  Must(cluster.WaitUntilReady());

  const Response reload = Must(cluster.Load(1, "t", Csv(0, kBulk), {.label = "load"})).response;
  EXPECT_TRUE(reload.duplicate);
  EXPECT_EQ(reload.version, load.version);
  EXPECT_EQ(reload.row_count, kBulk);
  const Response second = Must(cluster.Sql(2, insert, {.label = "insert"})).response;
  EXPECT_TRUE(second.duplicate);
  EXPECT_EQ(second.version, first.version);
  EXPECT_EQ(CodeOf(cluster.Load(2, "t", Csv(1, kBulk), {.label = "load"})), "23505");
  EXPECT_EQ(CodeOf(cluster.Sql(2, "INSERT INTO t VALUES (-1)", {.label = "insert"})), "23505");
  EXPECT_EQ(Totals(1), TotalsOf(kBulk + 1));
}

TEST_F(Requests, ARetriedLabelDoesNotTripOverItsOwnFirstAttempt) {
  Must(cluster.Sql(0, "CREATE TABLE u (a int)", {.label = "ddl"}));
  EXPECT_TRUE(Must(cluster.Sql(1, "CREATE TABLE u (a int)", {.label = "ddl"})).response.duplicate);
}

TEST_F(Requests, OnlyACommittedLabelHoldsBackRows) {
  const sim::Upload broken{{.table = "t", .options = {.label = "a"}}, Csv(0, 10), 16, true};
  EXPECT_FALSE(cluster.world().Await(cluster.Send(0, broken)).ok());
  EXPECT_FALSE(Must(cluster.Load(0, "t", Csv(0, 10), {.label = "a"})).response.duplicate);
  for (int copies = 0; copies < 2; ++copies) Must(cluster.Load(1, "t", Csv(0, 10)));
  EXPECT_EQ(Totals(2), "30|10|9");
}

TEST_F(Requests, RacingDefinitionsHaveOneWinner) {
  std::vector<std::string> codes;
  const auto create = [](sim::Cluster& on, size_t node, std::string sql,
                         std::vector<std::string>& into) -> Task<> {
    into.push_back(CodeOf(co_await on.Send(node, SqlRequest{std::move(sql)})));
  };
  for (size_t node = 0; node < 3; ++node) {
    cluster.clients().Spawn(create(cluster, node, "CREATE TABLE u (a int)", codes));
    cluster.clients().Spawn(create(
        cluster, node, "CREATE TABLE IF NOT EXISTS v (a int); INSERT INTO v VALUES (1)", codes));
  }
  ASSERT_TRUE(cluster.world().RunUntil([&] { return codes.size() == 6; }));
  EXPECT_THAT(codes, testing::UnorderedElementsAre("ok", "ok", "ok", "ok", "42P07", "42P07"));
  EXPECT_EQ(cluster.Query(0, "SELECT count(*) FROM v"), "3");
}

TEST_F(Requests, DatabasesKeepTheirTablesApart) {
  Run("CREATE DATABASE other");
  Must(
      cluster.Sql(1, "CREATE TABLE t (a text); INSERT INTO t VALUES ('x')", {.database = "other"}));
  EXPECT_EQ(cluster.Query(2, "SELECT * FROM t", {.database = "other"}), "x");
  EXPECT_EQ(cluster.Query(2, "SELECT count(*) FROM t"), "0");
  Run("DROP DATABASE other");
  EXPECT_EQ(CodeOf(cluster.Sql(2, "SELECT 1", {.database = "other"})), "3D000");
}

TEST_F(Requests, RowsAreSpreadByTheirDistributionKey) {
  Run("CREATE TABLE d (id bigint, note text) DISTRIBUTED BY (id) WITH (tablets = 4)");
  Must(cluster.Load(0, "d", Csv(0, 4000)));
  EXPECT_EQ(
      cluster.Query(
          1,
          "SELECT count(*), sum(rows), min(rows) > 800 FROM system.tablets WHERE table_name = 'd'"),
      "4|4000|t");
}

TEST_F(Requests, AnInlineWriteIsRefusedOnceTheOthersAreKnownToBeDown) {
  InsertEach(0, 3);
  cluster.host(1).End(Crash::kKill);
  cluster.host(2).End(Crash::kKill);
  cluster.world().RunFor(20ms);
  EXPECT_EQ(CodeOf(cluster.Sql(0, "INSERT INTO t VALUES (3)")), "57P03");
  Must(cluster.Start(1));
  EXPECT_EQ(Totals(1), TotalsOf(3));
}

TEST_F(Requests, AMinorityRefusesWritesAndStrictReadsButServesStaleOnes) {
  // An inline write in the very moment of the loss is in the log already, with an unknown outcome.
  Run("ALTER SYSTEM SET inline_write_bytes = '0B'");
  InsertEach(0, 3);
  ASSERT_TRUE(BecomesHealthy(cluster, 0));
  cluster.host(1).End(Crash::kKill);
  cluster.host(2).End(Crash::kKill);
  EXPECT_EQ(CodeOf(cluster.Sql(0, "INSERT INTO t VALUES (3)")), "57P03");
  EXPECT_EQ(CodeOf(cluster.Sql(0, "SELECT count(*) FROM t")), "57P03");
  EXPECT_EQ(cluster.Query(0, "SELECT count(*) FROM t", {.stale = true}), "3");
  EXPECT_EQ(CodeOf(cluster.Sql(0, "SELECT 1", {.stale = true, .max_staleness = 1s})), "57P03");
  Must(cluster.Start(1));
  EXPECT_EQ(Totals(1), TotalsOf(3));
}

TEST_F(Requests, SettingsAreValidatedAndReplicated) {
  Run("ALTER SYSTEM SET flush_batches = 7");
  EXPECT_EQ(cluster.Query(2, "SELECT value FROM system.settings WHERE name = 'flush_batches'"),
            "7");
  EXPECT_EQ(CodeOf(cluster.Sql(0, "ALTER SYSTEM SET flush_batches = 0")), "22023");
  EXPECT_EQ(CodeOf(cluster.Sql(0, "ALTER SYSTEM SET no_such = 1")), "42704");
}

}  // namespace
}  // namespace colonnade::node
