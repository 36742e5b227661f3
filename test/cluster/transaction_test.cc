#include <algorithm>
#include <vector>

#include "catalog/guards.h"
#include "test/cluster/cluster_fixture.h"
#include "test/support/node_session.h"

namespace colonnade::node {
namespace {

using test::NodeSession;

constexpr int64_t kLarge = catalog::kMaxGuardHashes + 500;

// Clients that each send their requests one after another, all at once.
class Crowd {
 public:
  explicit Crowd(sim::Cluster& cluster) : cluster_(cluster) {}

  void Add(size_t node, std::vector<sim::Request> requests) {
    ++running_;
    cluster_.clients().Spawn(SendEach(node, std::move(requests)));
  }
  // Until Stop.
  void AddEndless(size_t node, const std::string& sql) {
    ++running_;
    cluster_.clients().Spawn(Repeat(node, sql));
  }
  std::map<std::string, int> Stop() {
    stopping_ = true;
    EXPECT_TRUE(cluster_.world().RunUntil([&] { return running_ == 0; }));
    return codes_;
  }

 private:
  Task<> SendEach(size_t node, std::vector<sim::Request> requests) {
    for (const sim::Request& request : requests) {
      const Result<sim::Answer> answer = co_await cluster_.Send(node, request);
      ++codes_[answer.ok() && answer->response.duplicate ? "duplicate" : CodeOf(answer)];
    }
    --running_;
  }
  Task<> Repeat(size_t node, std::string sql) {
    while (!stopping_) {
      const std::string code = CodeOf(co_await cluster_.Send(node, SqlRequest{sql}));
      ++codes_[code];
    }
    --running_;
  }

  sim::Cluster& cluster_;
  std::map<std::string, int> codes_;
  int running_ = 0;
  bool stopping_ = false;
};

using Codes = std::map<std::string, int>;

class Transactions : public ClusterTest {
 protected:
  Transactions() {
    Run("CREATE TABLE k (id bigint PRIMARY KEY, n bigint); INSERT INTO k VALUES (1, 0), (2, 0)");
  }

  static std::string KeyedCsv(int64_t first, int64_t count, int64_t n) {
    std::string csv = "id,n\n";
    for (int64_t id = first; id < first + count; ++id) csv += fmt::format("{},{}\n", id, n);
    return csv;
  }
  std::string Rows() { return cluster.Query(2, "SELECT * FROM k ORDER BY id"); }

  NodeSession a{cluster, 0};
  NodeSession b{cluster, 1};
  Crowd crowd{cluster};
};

TEST_F(Transactions, ADuplicateKeyIsNamed) {
  const Result<sim::Answer> answer = cluster.Sql(0, "INSERT INTO k VALUES (3, 0), (2, 0)");
  ASSERT_EQ(CodeOf(answer), "23505");
  EXPECT_EQ(answer.error().message(), "duplicate key value violates unique constraint \"k_pkey\"");
  EXPECT_EQ(answer.error().detail(), "Key (id)=(2) already exists.");
}

TEST_F(Transactions, TheFirstToCommitWinsARowOrAKey) {
  for (const char* sql : {"UPDATE k SET n = n + 1 WHERE id = 1", "INSERT INTO k VALUES (3, 3)",
                          "DELETE FROM k WHERE id = 2"}) {
    Must(a.Run(fmt::format("BEGIN; {}", sql)));
    Must(b.Run(fmt::format("BEGIN; {}; COMMIT", sql)));
    EXPECT_EQ(a.Query("COMMIT"), "ERROR 40001") << sql;
    EXPECT_EQ(a.connection().state(), Connection::State::kIdle);
  }
  EXPECT_EQ(Rows(), "1|1\n3|3");
}

TEST_F(Transactions, ALockedRowConflictsLikeAWrittenOne) {
  EXPECT_EQ(a.Query("BEGIN; SELECT n FROM k WHERE id = 1 FOR UPDATE"), "0");
  Run("UPDATE k SET n = 5 WHERE id = 1");
  EXPECT_EQ(a.Query("INSERT INTO t VALUES (0); COMMIT"), "ERROR 40001");
}

TEST_F(Transactions, OnlySerializableForbidsWriteSkew) {
  const auto skew = [&](const char* level, const char* read, const char* other) {
    Must(a.Run(fmt::format("BEGIN ISOLATION LEVEL {}; SELECT * FROM k WHERE {}", level, read)));
    Must(b.Run(other));
    return a.Query("UPDATE k SET n = n + 1 WHERE id = 1; COMMIT");
  };
  EXPECT_EQ(skew("REPEATABLE READ", "true", "UPDATE k SET n = 1 WHERE id = 2"), "COMMIT");
  EXPECT_EQ(skew("SERIALIZABLE", "n > 100", "INSERT INTO k VALUES (3, 101)"), "ERROR 40001");
  EXPECT_EQ(skew("SERIALIZABLE", "id = 2", "UPDATE k SET n = 2 WHERE id = 2"), "ERROR 40001");
  EXPECT_EQ(skew("SERIALIZABLE", "id = 2", "DELETE FROM k WHERE id = 2"), "ERROR 40001");
  EXPECT_EQ(skew("SERIALIZABLE", "id = 4", "INSERT INTO k VALUES (4, 0)"), "ERROR 40001");
  EXPECT_EQ(skew("SERIALIZABLE", "id = 4", "INSERT INTO k VALUES (5, 0)"), "COMMIT");
}

TEST_F(Transactions, AnImplicitTransactionEndsWithSync) {
  EXPECT_EQ(a.Query("INSERT INTO k VALUES (3, 0)", true), "INSERT 1");
  EXPECT_EQ(a.Query("INSERT INTO k VALUES (3, 0)", true), "ERROR 23505");
  EXPECT_EQ(a.Query("DELETE FROM k WHERE id < 3", true), "DELETE 2");
  EXPECT_EQ(Rows(), "1|0\n2|0");
  Must(a.Sync());
  EXPECT_EQ(Rows(), "");
}

TEST_F(Transactions, AHotRowShowsNoErrors) {
  for (size_t client = 0; client < 12; ++client) {
    const char* sql =
        client % 2 == 0 ? "UPDATE k SET n = n + 1 WHERE id = 1 RETURNING n"
                        : "INSERT INTO k VALUES (1, 0) ON CONFLICT (id) DO UPDATE SET n = k.n + 1";
    crowd.Add(client % 3, std::vector<sim::Request>(5, SqlRequest{sql}));
  }
  EXPECT_EQ(crowd.Stop(), (Codes{{"ok", 60}}));
  EXPECT_EQ(Rows(), "1|60\n2|0");
}

TEST_F(Transactions, SmallWritesShareCommitsAndFailAlone) {
  const Version before = cluster.node(0)->catalog()->version;
  const auto insert = [&](int id, const std::string& label) {
    crowd.Add(0,
              {SqlRequest{fmt::format("INSERT INTO k VALUES ({}, 0)", id), {}, {.label = label}}});
  };
  for (int id = 0; id < 50; ++id) insert(id, fmt::format("write-{}", id));
  insert(10, "write-10");
  insert(20, "");
  insert(60, "write-30");
  // Two keys were there, one is added twice, and one label is used for two writes.
  EXPECT_EQ(crowd.Stop(), (Codes{{"ok", 48}, {"duplicate", 1}, {"23505", 4}}));
  EXPECT_LT(cluster.node(0)->catalog()->version, before + 10);
  EXPECT_EQ(cluster.Query(1, "SELECT count(*), count(DISTINCT id) FROM k"), "50|50");
}

TEST_F(Transactions, ALargeWriteIsComparedWithWhatCameSince) {
  const std::string insert =
      fmt::format("BEGIN; INSERT INTO k SELECT i, 0 FROM generate_series(10, {}) i", kLarge + 9);
  Must(a.Run(insert));
  Run("INSERT INTO k VALUES (100, 1)");
  EXPECT_EQ(a.Query("COMMIT"), "ERROR 40001");
  Run("DELETE FROM k WHERE id = 100");
  Must(a.Run(insert));
  Run("INSERT INTO k VALUES (3, 1)");
  EXPECT_EQ(a.Query("COMMIT"), "COMMIT");

  Must(a.Run("BEGIN; DELETE FROM k WHERE id >= 10"));
  Run("DELETE FROM k WHERE id = 100");
  EXPECT_EQ(a.Query("COMMIT"), "ERROR 40001");
  Must(a.Run("BEGIN; DELETE FROM k WHERE id >= 10"));
  Run("DELETE FROM k WHERE id = 3");
  EXPECT_EQ(a.Query("COMMIT"), "COMMIT");
  EXPECT_EQ(Rows(), "1|0\n2|0");
}

TEST_F(Transactions, SmallWritesStarveNeitherALoadNorALargeUpdate) {
  for (size_t node = 0; node < 3; ++node)
    crowd.AddEndless(node, "UPDATE k SET n = n + 1 WHERE id = 1");
  Must(cluster.Load(1, "k", KeyedCsv(10, kLarge, 0)));
  Run("UPDATE k SET n = n + 1000000", 2);
  const Codes codes = crowd.Stop();
  ASSERT_EQ(codes.size(), 1);
  EXPECT_EQ(cluster.Query(0, "SELECT count(*), sum(n) FROM k"),
            fmt::format("{}|{}", kLarge + 2, (kLarge + 2) * 1000000 + codes.at("ok")));
}

TEST_F(Transactions, ALoadThatUpsertsWinsOverEarlierRowsAndConcurrentOnes) {
  crowd.AddEndless(0, "UPDATE k SET n = n WHERE id = 2");
  const sim::Upload upload{{.table = "k", .upsert = true}, KeyedCsv(2, kLarge, 7) + "3,8\n", 256};
  EXPECT_EQ(Must(cluster.world().Await(cluster.Send(1, upload))).response.row_count, kLarge + 1);
  EXPECT_EQ(crowd.Stop().size(), 1);
  EXPECT_EQ(cluster.Query(2, "SELECT n, count(*) FROM k GROUP BY n ORDER BY n"),
            fmt::format("0|1\n7|{}\n8|1", kLarge - 1));
  EXPECT_EQ(CodeOf(cluster.Load(0, "k", KeyedCsv(0, 2, 0))), "23505");
  EXPECT_EQ(CodeOf(cluster.world().Await(
                cluster.Send(0, sim::Upload{{.table = "t", .upsert = true}, Csv(0, 1)}))),
            "42P10");
}

TEST_F(Transactions, AColumnGroupFollowsItsTable) {
  Run("CREATE COLUMN GROUP by_n ON k (n) ORDER BY (n)");
  const std::string query = "SELECT n, count(*) FROM k WHERE n >= 0 GROUP BY n ORDER BY n";
  ASSERT_THAT(cluster.Query(0, "EXPLAIN " + query), HasSubstr("column group by_n"));
  Must(cluster.Load(1, "k", KeyedCsv(10, kLarge, 7)));
  Run("INSERT INTO k VALUES (3, NULL), (1, 0) ON CONFLICT (id) DO UPDATE SET n = 1");
  EXPECT_EQ(a.Query("BEGIN; UPDATE k SET n = 8 WHERE id > 10; DELETE FROM k WHERE id IN (3, 11);" +
                    query),
            fmt::format("0|1\n1|1\n7|1\n8|{}", kLarge - 2));
  Must(a.Run("COMMIT"));
  // These would each pick the same copy.
  for (size_t id = 12; id < 18; ++id)
    crowd.Add(id % 3, {SqlRequest{fmt::format("DELETE FROM k WHERE id = {}", id)}});
  EXPECT_EQ(crowd.Stop(), (Codes{{"ok", 6}}));
  EXPECT_EQ(cluster.Query(2, query), fmt::format("0|1\n1|1\n7|1\n8|{}", kLarge - 8));
}

TEST_F(Transactions, ASnapshotOutlivesFlushesAndMerges) {
  Run("ALTER SYSTEM SET retired_part_grace = '1s'");
  Must(a.Run("BEGIN; SELECT 1"));
  Run("UPDATE k SET n = 1");
  Run("OPTIMIZE TABLE k");
  cluster.world().RunFor(10s);
  EXPECT_EQ(a.Query("SELECT sum(n), count(*) FROM k"), "0|2");
}

TEST_F(Transactions, AnOpenOneOutlivesTheReplicasOfItsSnapshot) {
  Run("DROP TABLE t, k FORCE; CREATE TABLE d (id int) DISTRIBUTED BY (id) WITH (replicas = 1, "
      "tablets = 6);"
      "INSERT INTO d SELECT generate_series(1, 60)");
  Must(a.Run("BEGIN; SELECT 1"));
  NodeSession writer(cluster, 0);
  Must(writer.Run("BEGIN; SET distribution = never; DELETE FROM d WHERE id > 30; TABLE d"));
  Run("ALTER SYSTEM DECOMMISSION NODE 'n2:7400'");
  ASSERT_TRUE(Becomes(cluster, 0, "SELECT count(*) FROM system.nodes", "2"));
  EXPECT_EQ(writer.Query("COMMIT; SELECT count(*) FROM d"), "30");
  EXPECT_EQ(a.Query("SELECT count(*) FROM d"), "60");
}

TEST_F(Transactions, AnAbandonedOneIsRolledBackAndFreesItsFiles) {
  Run("ALTER SYSTEM SET idle_transaction_timeout = '5s'");
  Must(a.Run("BEGIN; INSERT INTO t SELECT i, md5(i::text) FROM generate_series(1, 20000) i"));
  EXPECT_FALSE(SegmentFiles(cluster, 0).empty());
  EXPECT_TRUE(cluster.world().RunUntil([&] { return SegmentFiles(cluster, 0).empty(); }, 40s));
  EXPECT_EQ(a.Query("COMMIT"), "ERROR 25P03");
  EXPECT_EQ(a.Query("SELECT count(*) FROM t"), "0");
}

TEST_F(Transactions, OneMaySpanRequestsOfItsUser) {
  const RequestOptions in{.transaction = "secret"};
  const RequestOptions begin{.transaction = "secret", .begins_transaction = true};
  EXPECT_TRUE(Must(cluster.Sql(0, "DELETE FROM k WHERE id = 1", begin)).response.in_transaction);
  EXPECT_EQ(cluster.Query(0, "SELECT id FROM k", in), "2");
  EXPECT_EQ(Rows(), "1|0\n2|0");
  EXPECT_EQ(CodeOf(cluster.Sql(1, "COMMIT", in)), "25P01");
  EXPECT_EQ(
      CodeOf(cluster.Sql(0, "COMMIT", {.login = {catalog::RoleId{99}}, .transaction = "secret"})),
      "25P01");
  const RequestOptions labelled{.label = "end", .transaction = "secret"};
  EXPECT_FALSE(Must(cluster.Sql(0, "COMMIT", labelled)).response.in_transaction);
  EXPECT_TRUE(Must(cluster.Sql(1, "COMMIT", labelled)).response.duplicate);
  EXPECT_EQ(Rows(), "2|0");

  Must(cluster.Sql(0, "DELETE FROM k", begin));
  EXPECT_EQ(CodeOf(cluster.Sql(0, "SELEC", in)), "42601");
  EXPECT_EQ(CodeOf(cluster.Sql(0, "COMMIT", in)), "25P02");
  EXPECT_EQ(CodeOf(cluster.Sql(0, "SELECT 1", in)), "25P01");
  EXPECT_EQ(Rows(), "2|0");
}

TEST_F(ClusterTest, AnAbandonedIntentEndsWhileAnOlderTransactionIsOpen) {
  Run("CREATE TABLE k (id int PRIMARY KEY, v int); INSERT INTO k VALUES (1, 1)");
  NodeSession older(cluster, 0);
  ASSERT_EQ(older.Query("BEGIN; INSERT INTO t VALUES (0); SELECT count(*) FROM t"), "1");
  NodeSession rewriter(cluster, 0);
  Must(rewriter.Run("BEGIN; ALTER TABLE k ALTER v TYPE bigint"));
  Must(rewriter.Run("ROLLBACK"));

  EXPECT_EQ(CodeOf(cluster.Sql(1, "INSERT INTO k VALUES (2, 2)", {.timeout = 5s})), "ok");
  Must(older.Run("SET lock_timeout = '5s'; INSERT INTO k VALUES (3, 3); COMMIT"));
  EXPECT_EQ(cluster.Query(2, "SELECT count(*), (SELECT count(*) FROM t) FROM k"), "3|1");
}

}  // namespace
}  // namespace colonnade::node
