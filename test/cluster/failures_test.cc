// Faults that need whole nodes and have no more specific home. docs/failures.md lists them all.
#include <algorithm>
#include <list>
#include <set>
#include <string>
#include <vector>

#include "catalog/image.h"
#include "test/cluster/cluster_fixture.h"

namespace colonnade::node {
namespace {

// A request that runs while the test goes on.
struct Errand {
  std::string code;  // Empty until the answer.
};

Task<> RunErrand(sim::Cluster& cluster, size_t node, sim::Request request, Errand& errand) {
  errand.code = CodeOf(co_await cluster.Send(node, std::move(request)));
}

class Failures : public ClusterTest {
 protected:
  const Errand& Send(size_t node, std::string sql, std::string label = "") {
    SqlRequest request{.sql = std::move(sql), .options = {.label = std::move(label)}};
    cluster.clients().Spawn(RunErrand(cluster, node, std::move(request), errands_.emplace_back()));
    return errands_.back();
  }
  void AwaitAnswers() {
    ASSERT_TRUE(cluster.world().RunUntil([&] {
      return std::ranges::none_of(errands_, [](const Errand& each) { return each.code.empty(); });
    }));
  }
  void RunAtMost(Duration time) { cluster.world().RunFor(cluster.world().Between(0s, time)); }
  size_t AnyNode() { return cluster.world().random().Below(3); }

  // Whether what the client was told allows the write to be there, or not.
  static bool Allows(const Errand& errand, bool is_there) {
    return errand.code == "40003" || (errand.code == "ok") == is_there;
  }

  void ExpectOneCatalog() {
    ASSERT_TRUE(cluster.world().RunUntil([&] {
      for (size_t node = 1; node < cluster.size(); ++node) {
        if (cluster.node(node)->status().version != cluster.node(0)->status().version) return false;
      }
      return true;
    }));
    const std::string image = catalog::EncodeImage(*cluster.node(0)->catalog());
    for (size_t node = 1; node < cluster.size(); ++node)
      EXPECT_TRUE(catalog::EncodeImage(*cluster.node(node)->catalog()) == image) << node;
  }

  // Each round races three definitions over two names, so many are invalid by the time they commit.
  void RaceDefinitions(int rounds) {
    static constexpr const char* kForms[] = {
        "CREATE TABLE {0} (id int, n int) WITH (tablets = 2)",
        "CREATE TABLE {0} (id serial PRIMARY KEY, n int CHECK (n > 0)) WITH (tablets = 1)",
        "CREATE TABLE {0} (id int, n int) PARTITION BY LIST (id)",
        "CREATE TABLE {0} WITH (tablets = 1) AS SELECT * FROM {1}",
        "INSERT INTO {0} (id, n) VALUES (1, 1)",
        "ALTER TABLE {0} RENAME TO {1}",
        "ALTER TABLE {0} ADD note text DEFAULT 'none'",
        "ALTER TABLE {0} DROP note",
        "ALTER TABLE {0} ALTER n TYPE bigint",
        "ALTER TABLE {0} ADD UNIQUE (n)",
        "ALTER TABLE {0} ADD FOREIGN KEY (n) REFERENCES {1} (id)",
        "ALTER TABLE {0} SET (replicas = 2)",
        "ALTER TABLE {0} SET SCHEMA s",
        "CREATE INDEX by_n ON {0} (n)",
        "DROP INDEX by_n",
        "CREATE COLUMN GROUP g ON {0} (n) DISTRIBUTED BY (n)",
        "COMMENT ON TABLE {0} IS 'remark'",
        "TRUNCATE {0}",
        "DROP TABLE {0} CASCADE",
        "DROP TABLE {0} CASCADE FORCE",
        "UNDROP TABLE {0}",
        "CREATE OR REPLACE VIEW v AS SELECT id FROM {0}",
        "DROP VIEW v",
        "CREATE SEQUENCE q{0}",
        "ALTER SEQUENCE q{0} RESTART WITH 7",
        "DROP SEQUENCE q{0}",
        "CREATE SCHEMA s",
        "DROP SCHEMA s CASCADE",
        "CREATE DATABASE d{0}",
        "DROP DATABASE d{0}",
        "UNDROP DATABASE d{0}",
        "CREATE ROLE r{0}",
        "GRANT SELECT ON {0} TO r{1}",
        "REVOKE SELECT ON {0} FROM r{1}",
        "DROP ROLE r{0}",
    };
    Random& random = cluster.world().random();
    for (int round = 0; round < rounds; ++round) {
      for (size_t node = 0; node < 3; ++node) {
        const bool swap = random.Chance(0.5);
        Send(node, fmt::format(fmt::runtime(kForms[random.Below(std::size(kForms))]),
                               swap ? "a" : "b", swap ? "b" : "a"));
      }
      AwaitAnswers();
    }
    EXPECT_GT(std::ranges::count(errands_, "ok", &Errand::code), rounds / 2);
    for (const Errand& errand : errands_)
      EXPECT_THAT(errand.code, testing::Not(testing::AnyOf("XX000", "42601")));
  }

 private:
  std::list<Errand> errands_;
};

TEST_F(Failures, ImagesOfRacingDefinitionsEqualTheLiveCatalog) {
  Run("ALTER SYSTEM SET image_entries = 7");
  RaceDefinitions(200);
  Must(cluster.Restart(1));
  Must(cluster.Start(cluster.AddMachine()));
  Must(cluster.WaitUntilReady());
  ExpectOneCatalog();
}

TEST_F(Failures, EveryNodeReplaysRacingDefinitionsAlike) {
  RaceDefinitions(200);
  ExpectOneCatalog();
  const auto describe = [&] {
    return cluster.Query(0,
                         "SELECT table_schema, table_name, column_name, data_type FROM "
                         "information_schema.columns ORDER BY 1, 2, 3");
  };
  const std::string before = describe();
  ASSERT_THAT(before, HasSubstr("public|t|id|bigint"));
  for (size_t node = 0; node < 3; ++node) Must(cluster.Restart(node));
  Must(cluster.WaitUntilReady());
  ExpectOneCatalog();
  EXPECT_EQ(describe(), before);
}

TEST_F(Failures, FilesThatWillNotOpenLeaveEachStatementWholeOrAbsent) {
  constexpr int kTables = 200;
  Run("ALTER SYSTEM SET inline_write_bytes = '0B'");
  Run("ALTER SYSTEM SET flush_batches = 1");
  Run("ALTER SYSTEM SET image_entries = 50");
  for (size_t node = 0; node < 3; ++node) cluster.host(node).disk().SetOpenFailureRate(0.3);
  std::vector<const Errand*> errands;
  for (int table = 0; table < kTables; ++table) {
    // Every fourth is large enough to need files at once.
    errands.push_back(&Send(
        AnyNode(),
        fmt::format(
            "CREATE TABLE t{0} (id int, note text) WITH (tablets = 1); INSERT INTO t{0} SELECT i, "
            "repeat(md5(i::text), {1}) FROM generate_series(1, 100) i",
            table, table % 4 == 0 ? 100 : 1)));
    AwaitAnswers();
  }
  for (size_t node = 0; node < 3; ++node) {
    cluster.host(node).disk().Heal();
    Must(cluster.Restart(node, Crash::kPowerCut));
  }
  Must(cluster.WaitUntilReady());
  int absent = 0;
  for (int table = 0; table < kTables; ++table) {
    const std::string sum = cluster.Query(0, fmt::format("SELECT sum(id) FROM t{}", table));
    ASSERT_THAT(sum, testing::AnyOf("5050", StartsWith("ERROR 42P01")));
    EXPECT_TRUE(Allows(*errands[table], sum == "5050")) << table;
    absent += sum == "5050" ? 0 : 1;
  }
  EXPECT_TRUE(absent > 0 && absent < kTables) << absent;
}

TEST_F(Failures, KillsDuringIncrementsApplyEachOnce) {
  Run("CREATE TABLE counter (n int) WITH (tablets = 1); INSERT INTO counter VALUES (0)");
  Run("ALTER SYSTEM SET image_entries = 40");
  std::vector<const Errand*> errands;
  for (int id = 0; id < 200; ++id) {
    errands.push_back(&Send(
        AnyNode(), fmt::format("UPDATE counter SET n = n + 1; INSERT INTO t VALUES ({})", id)));
    RunAtMost(5ms);
    Must(cluster.Restart(AnyNode()));
    AwaitAnswers();
    Must(cluster.WaitUntilReady());
  }
  const sim::Answer ids = Must(cluster.Sql(0, "SELECT id FROM t"));
  for (int id = 0; id < 200; ++id) {
    const auto copies = std::ranges::count(ids.rows, std::vector{std::to_string(id)});
    EXPECT_TRUE(copies <= 1 && Allows(*errands[id], copies == 1)) << id;
  }
  EXPECT_GT(ids.rows.size(), 100);
  for (size_t node = 0; node < 3; ++node)
    EXPECT_EQ(cluster.Query(node, "SELECT n FROM counter"), std::to_string(ids.rows.size()));
  ExpectOneCatalog();
}

TEST_F(Failures, AKillInTheMiddleOfCommitsToManyTabletsLeavesEachWholeOrAbsent) {
  Run("CREATE TABLE u (batch int, id int) DISTRIBUTED BY (id)");
  const auto insert = [](int batch) {
    return fmt::format("INSERT INTO u SELECT {}, generate_series(1, 50)", batch);
  };
  std::set<std::string> codes;
  for (int first = 0; first < 120; first += 4) {
    // Half go through the replicas' journals, and half through the log.
    if (first == 0) Run("ALTER SYSTEM SET inline_write_bytes = '0B'");
    if (first == 60) Run("ALTER SYSTEM RESET inline_write_bytes");
    const size_t writer = AnyNode();
    cluster.world().network().Slow(cluster.host(writer), cluster.host((writer + 1) % 3), 2ms);
    std::vector<const Errand*> errands;
    for (int batch = first; batch < first + 4; ++batch) {
      errands.push_back(&Send(writer, insert(batch), std::to_string(batch)));
      RunAtMost(2ms);
    }
    Must(cluster.Restart(first % 8 == 0 ? writer : AnyNode(), Crash::kPowerCut));
    cluster.world().network().Heal();
    AwaitAnswers();
    Must(cluster.WaitUntilReady());
    for (int batch = first; batch < first + 4; ++batch) {
      const std::string count = fmt::format("SELECT count(id) FROM u WHERE batch = {}", batch);
      const std::string rows = cluster.Query(0, count);
      ASSERT_THAT(rows, testing::AnyOf("0", "50"));
      EXPECT_TRUE(Allows(*errands[batch - first], rows == "50")) << batch;
      for (const size_t node : {1, 2}) EXPECT_EQ(cluster.Query(node, count), rows);
      codes.insert(errands[batch - first]->code + " " + rows);
      Must(cluster.Sql((writer + 1) % 3, insert(batch), {.label = std::to_string(batch)}));
    }
  }
  EXPECT_THAT(codes, testing::IsSupersetOf({"ok 50", "40003 0", "40003 50"}));
  EXPECT_EQ(cluster.Query(0, "SELECT count(id) FROM u"), "6000");
  ASSERT_TRUE(BecomesHealthy(cluster, 0));
  EXPECT_EQ(cluster.Query(0, "CHECK TABLE u"), "");
}

TEST_F(Failures, AWriterThatWakesAmongEmptyPeersAcknowledgesOnlyWhatIsThere) {
  for (int added = 0; added < 2; ++added) Must(cluster.Start(cluster.AddMachine()));
  Run("ALTER SYSTEM SET replace_dead_after = '2s'");
  std::set<std::string> codes;
  for (int id = 0; id < 6; ++id) {
    Must(cluster.WaitUntilReady());
    ASSERT_TRUE(BecomesHealthy(cluster, 0));
    const Errand& errand = Send(0, fmt::format("INSERT INTO t VALUES ({})", id));
    cluster.world().RunFor(id * 400us);
    cluster.host(0).Pause(40s);
    cluster.world().network().faults().loss = 0.02;
    for (const size_t peer : {1, 2}) {
      cluster.world().RunFor(12s);
      cluster.host(peer).End(Crash::kPowerCut);
      cluster.host(peer).disk().Wipe();
      Must(cluster.Start(peer));
    }
    cluster.world().network().faults().loss = 0;
    AwaitAnswers();
    const std::string count =
        cluster.Query(3, fmt::format("SELECT count(id) FROM t WHERE id = {}", id));
    ASSERT_THAT(count, testing::AnyOf("0", "1"));
    EXPECT_TRUE(Allows(errand, count == "1")) << errand.code;
    codes.insert(count);
  }
  EXPECT_EQ(codes.size(), 2) << "the pauses missed the write";
}

TEST_F(Failures, ParallelUpsertsOfRandomValuesLeaveEqualReplicas) {
  Run("CREATE TABLE u (id int PRIMARY KEY, r float8, at timestamptz)");
  for (int round = 0; round < 12; ++round) {
    for (size_t node = 0; node < 3; ++node) {
      Send(node,
           "INSERT INTO u SELECT i, random(), now() FROM generate_series(1, 20) i "
           "ON CONFLICT (id) DO UPDATE SET r = u.r + random(), at = now()");
    }
    RunAtMost(5ms);
    Must(cluster.Restart(round % 3));
    AwaitAnswers();
  }
  Run("OPTIMIZE TABLE u");
  cluster.world().RunFor(30s);
  const sim::Answer rows = Must(cluster.Sql(0, "SELECT * FROM u ORDER BY id"));
  EXPECT_EQ(rows.rows.size(), 20);
  for (const size_t node : {1, 2}) {
    EXPECT_EQ(cluster.Query(node, "SELECT * FROM u ORDER BY id"), rows.Text());
    EXPECT_TRUE(SegmentFiles(cluster, node) == SegmentFiles(cluster, 0));
  }
}

TEST_F(Failures, AnUpdateThatRacesAnIncompatibleAlterWedgesNothing) {
  std::set<bool> outcomes;
  for (int round = 0; round < 12; ++round) {
    Run("CREATE TABLE u (a text) WITH (tablets = 2); INSERT INTO u VALUES ('1'), ('2')");
    const Errand& alter = Send(0, "ALTER TABLE u ALTER a TYPE int USING a::int");
    cluster.world().RunFor(round * round * 100us);
    const Errand& update = Send(1, "UPDATE u SET a = 'word'");
    AwaitAnswers();
    const bool altered = alter.code == "ok";
    EXPECT_NE(altered, update.code == "ok") << alter.code << " " << update.code;
    EXPECT_EQ(cluster.Query(2, "SELECT a FROM u ORDER BY a"), altered ? "1\n2" : "word\nword");
    outcomes.insert(altered);
    Run("ALTER TABLE u ADD b int; DROP TABLE u FORCE", 2);
  }
  EXPECT_EQ(outcomes.size(), 2);
}

TEST_F(Failures, ANodeWithoutItsLogKeepsItsRowsWhileItIsAlone) {
  Must(cluster.Load(0, "t", Csv(0, kBulk)));
  ASSERT_TRUE(BecomesHealthy(cluster, 0));
  const auto files = SegmentFiles(cluster, 0);
  for (const char* lost : {"catalog/log/", "catalog/"}) {
    cluster.host(0).End(Crash::kKill);
    RemoveFiles(cluster.host(0).disk(), lost);
    cluster.world().network().Isolate(cluster.host(0));
    Must(cluster.Start(0));
    EXPECT_EQ(CodeOf(cluster.Sql(0, "INSERT INTO t VALUES (-1)")), "57P03");
    cluster.world().RunFor(1min);
    EXPECT_TRUE(SegmentFiles(cluster, 0) == files) << lost;
    cluster.world().network().Heal();
    Must(cluster.WaitUntilReady());
    EXPECT_EQ(Totals(0), TotalsOf(kBulk));
  }
}

TEST(LoneNode, DoesNotFoundAClusterOverTheRowsOfAnother) {
  for (const int64_t rows : {int64_t{1}, kBulk}) {
    sim::Cluster cluster(1);
    Must(cluster.Sql(0, "ALTER SYSTEM SET inline_write_bytes = '0B'"));
    Must(cluster.Sql(0, "CREATE TABLE t (id bigint, note text)"));
    Must(cluster.Load(0, "t", Csv(0, rows)));
    cluster.host(0).End(Crash::kKill);
    for (const char* lost : {"catalog/", "identity"}) RemoveFiles(cluster.host(0).disk(), lost);
    EXPECT_EQ(CodeOf(cluster.Start(0)), "XX001");
  }
}

TEST_F(Failures, NodesThatAllChangeAddressCopyNoRows) {
  Must(cluster.Load(0, "t", Csv(0, kBulk)));
  ASSERT_TRUE(BecomesHealthy(cluster, 0));
  const std::string moved[] = {"n1:7400", "n0:7400", "m2:7400"};
  for (size_t node = 0; node < 3; ++node) {
    cluster.host(node).End(Crash::kKill);
    cluster.host(node).SetAddress(moved[node]);
    cluster.options(node) = {.address = moved[node], .join = {moved[2]}};
  }
  const uint64_t before = cluster.world().network().bytes_sent();
  for (size_t node = 0; node < 3; ++node) Must(cluster.Start(node));
  ASSERT_TRUE(Becomes(cluster, 0, "SELECT address FROM system.nodes ORDER BY 1",
                      "m2:7400\nn0:7400\nn1:7400"));
  ASSERT_TRUE(BecomesHealthy(cluster, 0));
  EXPECT_LT(cluster.world().network().bytes_sent() - before,
            SegmentFiles(cluster, 0).begin()->second.size());
  EXPECT_EQ(Totals(1), TotalsOf(kBulk));
}

TEST_F(Failures, OneClockFarAheadExpiresNothing) {
  Run("CREATE TABLE p (day date) PARTITION BY RANGE (day) WITH (partition_retention = '90 days');"
      "INSERT INTO p VALUES (current_date); CREATE TABLE gone (a int)");
  Run("DROP TABLE gone");
  const Response first = Must(cluster.Sql(0, "INSERT INTO t VALUES (0)", {.label = "a"})).response;
  cluster.world().RunFor(1s);
  const size_t leader = *cluster.Leader();
  cluster.host(leader).JumpWallClock(1000 * 24h);
  InsertEach(1, 1, leader);
  cluster.world().RunFor(2min);
  Must(cluster.Restart(leader));
  InsertEach(2, 1, leader);
  for (size_t node = 0; node < 3; ++node) {
    EXPECT_EQ(Must(cluster.Sql(node, "INSERT INTO t VALUES (0)", {.label = "a"})).response.version,
              first.version);
  }
  EXPECT_EQ(Totals(0), TotalsOf(3));
  EXPECT_EQ(cluster.Query(0, "SELECT count(*) FROM p"), "1");
  Run("UNDROP TABLE gone");
}

TEST_F(Failures, TablesTakeWritesAsSoonAsTheMajorityIsBack) {
  for (int round = 0; round < 10; ++round) {
    const size_t alone = round % 3;
    for (const size_t step : {1, 2}) cluster.host((alone + step) % 3).End(Crash::kPowerCut);
    cluster.world().RunFor(2min);
    for (const size_t step : {1, 2}) Must(cluster.Start((alone + step) % 3));
    const Duration start = cluster.world().now();
    for (size_t node = 0; node < 3; ++node) InsertEach(3 * round + static_cast<int>(node), 1, node);
    EXPECT_LT(cluster.world().now() - start, 3s);
  }
  EXPECT_EQ(Totals(0), TotalsOf(30));
  EXPECT_EQ(cluster.Query(0, "SELECT count(*) FROM system.events"), "0");
}

TEST_F(Failures, AnIdleClusterWithManyTabletsWritesNothing) {
  Run("CREATE TABLE u (id int) DISTRIBUTED BY (id) WITH (tablets = 1000)");
  cluster.world().RunFor(5s);
  const uint64_t syncs = cluster.host(0).disk().syncs();
  const uint64_t bytes = cluster.world().network().bytes_sent();
  cluster.world().RunFor(2min);
  EXPECT_EQ(cluster.host(0).disk().syncs(), syncs);
  EXPECT_LT(cluster.world().network().bytes_sent() - bytes, 120 * 10'000);
}

}  // namespace
}  // namespace colonnade::node
