// Changes of definition, sequences and partitions while other clients write.
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/async/signal.h"
#include "test/cluster/cluster_fixture.h"
#include "test/support/node_session.h"

namespace colonnade::node {
namespace {

using test::NodeSession;

class TablesTest : public ClusterTest {
 protected:
  using Statements = std::function<std::string(int)>;

  // Sends statements one after another until it is told to stop. None may fail.
  Task<> Client(size_t node, Statements next, int most) {
    ++clients_;
    for (int sent = 0; sent < most && !stop_; ++sent) {
      const std::string sql = next(sent);
      const Result<sim::Answer> answer = co_await cluster.Send(node, SqlRequest{sql});
      EXPECT_TRUE(answer.ok()) << sql << ": " << answer.error().ToString();
      ++answered_;
    }
    --clients_;
  }
  void StartClient(size_t node, Statements next, int most = 100'000) {
    stop_ = false;
    tasks_.Spawn(Client(node, std::move(next), most));
  }
  void AwaitClients() {
    ASSERT_TRUE(cluster.world().RunUntil([&] { return clients_ == 0; }, 10min));
  }
  void StopClients() {
    stop_ = true;
    AwaitClients();
  }
  void AwaitAnswers(int count) {
    const int goal = answered_ + count;
    ASSERT_TRUE(cluster.world().RunUntil([&] { return answered_ >= goal; }, 1min));
  }

  // Two tables that get the same changes, of which the first is altered meanwhile.
  void MakeTwins() {
    Run("CREATE TABLE a (id int, n int) WITH (tablets = 2); CREATE TABLE b (id int, n int) WITH "
        "(tablets = 2);"
        "INSERT INTO a SELECT i, 0 FROM generate_series(1, 5000) AS i; INSERT INTO b SELECT * FROM "
        "a;"
        "DELETE FROM a WHERE id = 1; DELETE FROM b WHERE id = 1");
  }
  void ChangeTwins() {
    const auto both = [](std::string_view sql, int number) {
      return fmt::format(fmt::runtime(sql), "a", number) + ";" +
             fmt::format(fmt::runtime(sql), "b", number);
    };
    StartClient(1, [=](int i) { return both("INSERT INTO {} VALUES ({}, 0)", 10'000 + i); });
    StartClient(2, [=](int i) { return both("UPDATE {} SET n = n + 1 WHERE id = {}", 2 + i % 7); });
    StartClient(0, [=](int i) { return both("DELETE FROM {} WHERE id = {}", 100 + i); });
  }
  std::string Differences() {
    return cluster.Query(1,
                         "(SELECT id, n FROM a EXCEPT ALL SELECT id, n FROM b) UNION ALL "
                         "(SELECT id, n FROM b EXCEPT ALL SELECT id, n FROM a)");
  }
  std::string CountTablets(const std::string& table) {
    return cluster.Query(0,
                         "SELECT count(*) FROM system.tablets WHERE table_name = '" + table + "'");
  }

 private:
  int clients_ = 0;
  int answered_ = 0;
  bool stop_ = false;
  TaskScope tasks_;
};

TEST_F(TablesTest, RewritesLoseNoConcurrentWrite) {
  MakeTwins();
  ChangeTwins();
  for (const char* alter : {"ALTER n TYPE bigint", "ADD PRIMARY KEY (id)", "SET (tablets = 3)",
                            "ADD r float8 DEFAULT random()"}) {
    AwaitAnswers(3);
    Run(fmt::format("ALTER TABLE a {}", alter));
  }
  StopClients();
  EXPECT_EQ(Differences(), "");
  EXPECT_EQ(CountTablets("a"), "3");
  EXPECT_EQ(
      cluster.Query(2, "SELECT count(*) FROM a JOIN b USING (id) WHERE a._version <> b._version"),
      "0");
}

TEST_F(TablesTest, ARewriteInATransactionTakesInWhatWasCommittedSinceItsSnapshot) {
  MakeTwins();
  NodeSession session(cluster, 0);
  Must(session.Run("BEGIN; INSERT INTO a VALUES (-1, 0); INSERT INTO b VALUES (-1, 0)"));
  ChangeTwins();
  AwaitAnswers(12);
  StopClients();
  Must(session.Run("ALTER TABLE a ALTER n TYPE numeric, ADD UNIQUE (id); COMMIT"));
  EXPECT_EQ(Differences(), "");
}

TEST_F(TablesTest, ATransactionCannotUpdateWhatItsRewriteTookIn) {
  MakeTwins();
  NodeSession session(cluster, 0);
  Must(session.Run("BEGIN; SELECT n FROM a WHERE id = 2"));
  Run("UPDATE a SET n = 1 WHERE id = 2", 1);
  Must(session.Run("ALTER TABLE a ALTER n TYPE bigint"));
  EXPECT_EQ(session.Query("UPDATE a SET n = 1 WHERE id = 2"), "ERROR 40001");
}

TEST_F(TablesTest, AColumnGroupIsBuiltWhileWritesGoOn) {
  MakeTwins();
  ChangeTwins();
  AwaitAnswers(3);
  Run("CREATE COLUMN GROUP by_n ON a (id, n) DISTRIBUTED BY (n) ORDER BY (n) WITH (tablets = 2)");
  AwaitAnswers(6);
  Run("ALTER TABLE a SET (tablets = 3)");
  AwaitAnswers(6);
  StopClients();
  EXPECT_EQ(Differences(), "");
  // This fails unless the group has each row, and leaves any that it has beyond them.
  Run("DELETE FROM a");
  EXPECT_EQ(cluster.Query(0, "SELECT sum(rows) FROM system.tablets WHERE table_name = 'by_n'"),
            "0");
}

TEST_F(TablesTest, RulesHoldForRowsCommittedSinceTheSnapshot) {
  for (const auto& [alter, error] : {std::pair("ADD UNIQUE (id)", "ERROR 23505"),
                                     {"ALTER note SET NOT NULL", "ERROR 23502"},
                                     {"ADD CHECK (note IS NOT NULL)", "ERROR 23514"}}) {
    Run("TRUNCATE t; INSERT INTO t VALUES (1, 'a')");
    NodeSession session(cluster, 0);
    Must(session.Run("BEGIN; SELECT count(*) FROM t"));
    Run("INSERT INTO t VALUES (1, NULL)", 1);
    EXPECT_EQ(session.Query(fmt::format("ALTER TABLE t {}", alter)), error);
    Must(session.Run("ROLLBACK"));
    Run("INSERT INTO t VALUES (1, NULL)", 2);
  }
}

TEST_F(TablesTest, ANewRuleFencesWritesUnderWayAndANewColumnDoesNot) {
  NodeSession writer(cluster, 1);
  for (const char* alter : {"ADD CHECK (id <> 1)", "ADD UNIQUE (id)", "SET READ ONLY"}) {
    Must(writer.Run("BEGIN; INSERT INTO t VALUES (2)"));
    Run(fmt::format("ALTER TABLE t {}", alter));
    EXPECT_FALSE(writer.Run("COMMIT").ok()) << alter;
  }
  Run("ALTER TABLE t SET READ WRITE");
  Must(writer.Run("BEGIN; INSERT INTO t VALUES (2, 'x')"));
  Run("ALTER TABLE t ADD extra int NOT NULL DEFAULT 7; ALTER TABLE t RENAME note TO remark");
  Must(writer.Run("COMMIT"));
  EXPECT_EQ(cluster.Query(2, "SELECT id, remark, extra FROM t"), "2|x|7");
}

TEST_F(TablesTest, ACrashDuringARewriteLeavesNothing) {
  Must(cluster.Load(0, "t", Csv(0, kBulk)));
  NodeSession session(cluster, 2);
  Must(session.Run("BEGIN; ALTER TABLE t ALTER id TYPE text"));
  session.Drop();
  Must(cluster.Restart(2, Crash::kPowerCut));
  Must(cluster.WaitUntilReady());
  InsertEach(kBulk, 1);
  EXPECT_EQ(Totals(2), TotalsOf(kBulk + 1));
}

TEST_F(TablesTest, ColocatedTablesSplitTogetherWhileWritesGoOn) {
  Run("CREATE TABLE a (id int, n int) DISTRIBUTED BY (id); "
      "CREATE TABLE b (id int, n int) DISTRIBUTED BY (id) WITH (colocate_with = 'a');"
      "ALTER TABLE a SET (tablets = 1); ALTER TABLE a RESET (tablets);"
      "INSERT INTO a SELECT i, i * 7919 % 100003 FROM generate_series(1, 5000) AS i; INSERT INTO b "
      "SELECT * FROM a");
  Run("ALTER SYSTEM SET tablet_split_size = '8kB'");
  const auto is_split = [&] { return CountTablets("a") != "1"; };
  for (int round = 0; round < 100 && !is_split(); ++round) {
    Run(fmt::format("UPDATE a SET n = -n WHERE id = {0}; UPDATE b SET n = -n WHERE id = {0}",
                    round),
        round % 3);
    cluster.world().RunFor(200ms);
  }
  EXPECT_TRUE(is_split());
  EXPECT_EQ(CountTablets("a"), CountTablets("b"));
  EXPECT_EQ(Differences(), "");
  EXPECT_EQ(cluster.Query(0, "SELECT count(*) FROM a JOIN b USING (id)"), "5000");
}

TEST_F(TablesTest, ASplitWaitsForALoadUnderWay) {
  Run("ALTER TABLE t SET (tablets = 1); ALTER TABLE t RESET (tablets)");
  Must(cluster.Load(0, "t", Csv(0, kBulk)));
  NodeSession loader(cluster, (*cluster.Leader() + 1) % 3);
  Must(loader.Run(fmt::format("BEGIN; INSERT INTO t SELECT id + {}, note FROM t", kBulk)));
  Run("ALTER SYSTEM SET tablet_split_size = '256kB'");
  cluster.world().RunFor(12s);
  Must(loader.Run("COMMIT"));
  EXPECT_TRUE(
      Becomes(cluster, 0, "SELECT count(*) > 1 FROM system.tablets WHERE table_name = 't'", "t"));
  EXPECT_EQ(Totals(1), TotalsOf(2 * kBulk));
}

TEST_F(TablesTest, OneClientGetsDenseValuesFromAnyNodeAndManyGetDistinctOnes) {
  Run("CREATE TABLE s (id serial, n int)");
  for (int i = 1; i <= 45; ++i) Run(fmt::format("INSERT INTO s (n) VALUES ({})", i), i % 3);
  EXPECT_EQ(cluster.Query(0, "SELECT count(*) FROM s WHERE id = n"), "45");
  for (size_t client = 0; client < 6; ++client)
    StartClient(client % 3, [](int) { return "INSERT INTO s (n) VALUES (0), (0)"; }, 20);
  AwaitClients();
  EXPECT_EQ(cluster.Query(0, "SELECT count(*), count(DISTINCT id) FROM s"), "285|285");
}

TEST_F(TablesTest, ValuesNeverRepeatAfterACrashAndSetvalReachesEveryNode) {
  Run("CREATE SEQUENCE s CACHE 100");
  EXPECT_EQ(cluster.Query(1, "SELECT nextval('s')"), "1");
  Must(cluster.Restart(1, Crash::kPowerCut));
  Must(cluster.WaitUntilReady());
  EXPECT_EQ(cluster.Query(1, "SELECT nextval('s')"), "101");
  Run("SELECT setval('s', 5000)", 2);
  Run("INSERT INTO t VALUES (nextval('s'))", 1);
  EXPECT_EQ(cluster.Query(0, "SELECT id FROM t"), "5001");
}

TEST_F(TablesTest, ALoadNumbersItsRowsInOrderWithFewCommits) {
  Run("ALTER TABLE t ADD line serial");
  const Version before = cluster.node(0)->catalog()->version;
  const Version after = Must(cluster.Load(1, "t", Csv(0, 5 * kBulk))).response.version;
  EXPECT_LT(after - before, 30U);
  InsertEach(5 * kBulk, 1, 2);
  EXPECT_EQ(cluster.Query(0, "SELECT count(*) FROM t WHERE line <> id + 1"), "0");
}

TEST_F(TablesTest, WritersDoNotFailOnEachOthersNewPartitions) {
  Run("CREATE TABLE p (id int PRIMARY KEY, day date) PARTITION BY RANGE (day) "
      "WITH (partition_interval = '1 day', tablets = 1)");
  NodeSession slow(cluster, 0);
  Must(slow.Run("BEGIN; INSERT INTO p VALUES (-1, '2024-01-01')"));
  for (int client = 0; client < 3; ++client) {
    StartClient(
        client,
        [client](int i) {
          return fmt::format("INSERT INTO p VALUES ({}, date '2024-01-01' + {})", 3 * i + client,
                             i);
        },
        6);
  }
  AwaitClients();
  Must(slow.Run("INSERT INTO p VALUES (-2, '2024-01-03'), (-3, '2024-02-01'); COMMIT"));
  EXPECT_EQ(cluster.Query(1, "SELECT count(*), sum(rows) FROM system.partitions"), "7|21");
}

TEST_F(TablesTest, PartitionsExpireAndCanBeBroughtBack) {
  Run("CREATE TABLE p (day date) PARTITION BY RANGE (day) WITH (partition_retention = '90 days');"
      "INSERT INTO p VALUES ('1960-01-05'), (current_date - 80)");
  EXPECT_TRUE(Becomes(cluster, 1, "SELECT current_date - day FROM p", "80"));
  Run("ALTER TABLE p RESET (partition_retention); ALTER TABLE p UNDROP PARTITION p_p19600101");
  EXPECT_EQ(cluster.Query(2, "SELECT min(day) FROM p"), "1960-01-05");
}

TEST_F(TablesTest, ASwappedPartitionCannotRepeatAKeyCommittedMeanwhile) {
  Run("CREATE TABLE p (id int PRIMARY KEY, k int) PARTITION BY LIST (k) WITH (tablets = 1);"
      "CREATE TABLE p1 PARTITION OF p FOR VALUES IN (1); CREATE TABLE p2 PARTITION OF p FOR VALUES "
      "IN (2);"
      "ALTER TABLE p ADD TEMPORARY PARTITION fresh LIKE p1; INSERT INTO fresh VALUES (7, 1)");
  NodeSession session(cluster, 0);
  Must(session.Run("BEGIN; SELECT count(*) FROM p"));
  Run("INSERT INTO p VALUES (7, 2)", 1);
  EXPECT_EQ(session.Query("ALTER TABLE p REPLACE PARTITION p1 WITH fresh"), "ERROR 23505");
}

TEST_F(TablesTest, TemporaryTablesGoWithTheirSession) {
  const std::string count =
      "SELECT count(DISTINCT table_name) FROM system.tablets WHERE table_name <> 't'";
  NodeSession staying(cluster, 1);
  NodeSession leaving(cluster, 1);
  Must(staying.Run("CREATE TEMP TABLE kept AS SELECT 1 AS a"));
  Must(leaving.Run("CREATE TEMP TABLE gone (a int)"));
  leaving.Drop();
  EXPECT_TRUE(Becomes(cluster, 0, count, "1"));
  EXPECT_EQ(staying.Query("SELECT a FROM kept"), "1");
}

}  // namespace
}  // namespace colonnade::node
