// Admission, caps, the tables of what is running, and cancelling.
#include <deque>
#include <optional>
#include <utility>

#include "test/cluster/cluster_fixture.h"

namespace colonnade::node {
namespace {

// These keep few rows and many, and neither ends by itself.
constexpr const char* kEndless =
    "SELECT count(*) FROM (WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n FROM r) "
    "SELECT n FROM r) x";
constexpr const char* kEndlessAndLarge =
    "SELECT count(DISTINCT n) FROM (WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n FROM r) "
    "SELECT n FROM generate_series(1, 200000) n UNION ALL SELECT n FROM r) x";

class Workloads : public testing::Test {
 protected:
  using Outcome = std::optional<Result<sim::Answer>>;

  // Or else an endless query would do much work in little simulated time.
  Workloads() { cluster.world().job_delays().compute = 20ms; }

  static Task<> Deliver(Task<Result<sim::Answer>> answer, Outcome& outcome) {
    outcome = co_await answer;
  }

  Outcome& Begin(size_t node, std::string sql, RequestOptions options = {}) {
    Outcome& outcome = outcomes.emplace_back();
    cluster.clients().Spawn(Deliver(
        cluster.Send(node, SqlRequest{.sql = std::move(sql), .options = options}), outcome));
    return outcome;
  }

  std::string CodeAtEnd(const Outcome& outcome) {
    if (!cluster.world().RunUntil([&] { return outcome.has_value(); })) return "not ended";
    return outcome->ok() ? "ok" : std::string(outcome->error().code().code());
  }

  // Of those that the tests begin, as a node sees them.
  testing::AssertionResult StatesBecome(const std::string& expected, size_t node = 0) {
    std::string states;
    for (int tries = 0; tries < 100 && states != expected; ++tries) {
      states = cluster.Query(node,
                             "SELECT string_agg(state, ' ' ORDER BY started) FROM system.queries "
                             "WHERE query LIKE 'SELECT count(%'");
    }
    return testing::AssertionResult(states == expected) << states;
  }

  std::string IdOf(const std::string& state) {
    return cluster.Query(0, fmt::format("SELECT query_id FROM system.queries WHERE state = '{}' "
                                        "AND query LIKE 'SELECT count(%' ORDER BY started LIMIT 1",
                                        state));
  }

  RequestOptions NewUser(const std::string& name) {
    Must(cluster.Sql(0, "CREATE USER " + name));
    for (const auto& [id, role] : cluster.node(0)->catalog()->access.roles) {
      if (role->name == name) return {.login = {id}};
    }
    UNREACHABLE();
  }

  std::deque<Outcome> outcomes;
  sim::Cluster cluster{3};
};

TEST_F(Workloads, AQueryIsSeenAndCanceledFromAnyNode) {
  const Outcome& outcome = Begin(1, kEndless);
  ASSERT_TRUE(StatesBecome("running", 2));
  EXPECT_TRUE(Becomes(cluster, 0,
                      "SELECT node, user_name, rows_processed > 0 FROM system.queries "
                      "WHERE query LIKE 'SELECT count(%'",
                      "n1:7400|admin|t"));
  const std::string cancel = fmt::format("CANCEL QUERY '{}'", IdOf("running"));
  Must(cluster.Sql(2, cancel));
  EXPECT_EQ(CodeAtEnd(outcome), "57014");
  EXPECT_TRUE(StatesBecome("canceled"));
  EXPECT_EQ(CodeOf(cluster.Sql(2, cancel)), "42704");
  EXPECT_EQ(CodeOf(cluster.Sql(2, "CANCEL QUERY 'no id'")), "42704");
}

TEST_F(Workloads, LargeQueriesQueueAndSmallOnesPassThem) {
  Must(cluster.Sql(0, "ALTER SYSTEM SET large_queries = 1"));
  Must(cluster.Sql(0, "CREATE TABLE t AS SELECT 1 AS a"));
  const Outcome& first = Begin(0, kEndlessAndLarge);
  ASSERT_TRUE(StatesBecome("running"));
  const Outcome& second = Begin(0, kEndlessAndLarge);
  ASSERT_TRUE(StatesBecome("running queued"));
  const Outcome& third = Begin(0, kEndlessAndLarge);
  ASSERT_TRUE(StatesBecome("running queued queued"));
  EXPECT_EQ(cluster.Query(0, "SELECT a FROM t JOIN t u USING (a) ORDER BY a"), "1");

  Must(cluster.Sql(1, fmt::format("CANCEL QUERY '{}'", IdOf("queued"))));
  EXPECT_EQ(CodeAtEnd(second), "57014");
  Must(cluster.Sql(1, fmt::format("CANCEL QUERY '{}'", IdOf("running"))));
  EXPECT_EQ(CodeAtEnd(first), "57014");
  EXPECT_TRUE(StatesBecome("canceled canceled running"));

  EXPECT_EQ(CodeAtEnd(Begin(0, kEndlessAndLarge, {.timeout = 20ms})), "57014");
  Must(cluster.Sql(0, "ALTER SYSTEM SET queue_timeout = '20ms'"));
  EXPECT_EQ(CodeAtEnd(Begin(0, kEndlessAndLarge)), "53000");
  EXPECT_FALSE(third);
}

TEST_F(Workloads, AQueryThatWaitsForAThreadIsNeitherIdleNorSmall) {
  Must(cluster.Sql(0, "ALTER SYSTEM SET large_queries = 1"));
  const Duration usual = std::exchange(cluster.world().job_delays().compute, 1000h);
  Begin(0, kEndlessAndLarge);
  cluster.world().RunFor(10s);
  cluster.world().job_delays().compute = usual;
  Begin(0, kEndlessAndLarge);
  cluster.world().RunFor(1s);
  EXPECT_TRUE(StatesBecome("running queued"));
}

TEST_F(Workloads, AUserIsCappedAndKeptToTheirOwnQueries) {
  const RequestOptions ann = NewUser("ann");
  Must(cluster.Sql(0, "ALTER ROLE ann SET max_queries = 1"));
  Begin(0, kEndless);
  ASSERT_TRUE(StatesBecome("running"));
  EXPECT_EQ(CodeOf(cluster.Sql(1, fmt::format("CANCEL QUERY '{}'", IdOf("running")), ann)),
            "42501");
  EXPECT_EQ(cluster.Query(1, "SELECT DISTINCT user_name FROM system.queries", ann), "ann");

  const auto stop = std::make_shared<std::atomic<bool>>(false);
  Begin(0, kEndless, {.cancelled = stop, .login = ann.login});
  ASSERT_TRUE(StatesBecome("running running"));
  const Outcome& waiting =
      Begin(0, "SELECT count(*) FROM generate_series(1, 3)", {.login = ann.login});
  ASSERT_TRUE(StatesBecome("running running queued"));
  *stop = true;
  EXPECT_EQ(CodeAtEnd(waiting), "ok");
}

TEST_F(Workloads, ACappedDatabaseSpillsOrFailsAlone) {
  Must(cluster.Sql(0, "CREATE DATABASE small"));
  Must(cluster.Sql(0, "ALTER DATABASE small SET memory_limit = '4MiB'"));
  Must(cluster.Sql(0, "CHECKPOINT"));
  Must(cluster.Restart(0));
  Must(cluster.WaitUntilReady());
  const RequestOptions small = {.database = "small"};
  const std::string groups =
      "SELECT count(*) FROM (SELECT DISTINCT n FROM generate_series(1, 300000) n) x";
  EXPECT_EQ(cluster.Query(0, groups, small), "300000");
  EXPECT_EQ(cluster.Query(0,
                          "SELECT spilled_bytes > 0, peak_memory_bytes <= 4194304, progress FROM "
                          "system.queries WHERE database_name = 'small'"),
            "t|t|1");

  const std::string text =
      "SELECT length(string_agg(repeat('x', 100), '')) FROM generate_series(1, 60000)";
  EXPECT_THAT(cluster.Query(0, text, small),
              HasSubstr("53200: out of memory: the limit of database"));
  EXPECT_EQ(cluster.Query(0, text), "6000000");

  cluster.host(0).disk().SetFreeBytes(100'000);
  EXPECT_EQ(CodeOf(cluster.Sql(0, groups, small)), "53100");
  cluster.host(0).disk().Heal();
  EXPECT_EQ(cluster.Query(0, "SELECT sum(request_bytes + spill_bytes) FROM system.memory"), "0");

  Must(cluster.Sql(0, "ALTER DATABASE small RESET memory_limit"));
  EXPECT_EQ(cluster.Query(0, text, small), "6000000");
  EXPECT_EQ(CodeOf(cluster.Sql(0, "ALTER DATABASE small SET memory_limit = 'much'")), "22023");
}

TEST_F(Workloads, NoPasswordIsShown) {
  Must(cluster.Sql(0, "CREATE USER bob PASSWORD 'hunter2'"));
  EXPECT_EQ(cluster.Query(
                1, "SELECT query LIKE '%hunter%' FROM system.queries WHERE query LIKE 'CREATE%'"),
            "f");
}

TEST_F(Workloads, LoadsAreListedWithTheirRejectedRows) {
  Must(cluster.Sql(0, "CREATE TABLE t (id bigint, note text)"));
  const sim::Upload upload{
      .request = {.table = "t", .file = {.max_errors = 1}, .options = {.label = "jan"}},
      .file = "id,note\n1,a\nx,b\n3,c\n"};
  Must(cluster.world().Await(cluster.Send(1, upload)));
  EXPECT_EQ(cluster.Query(
                2, "SELECT table_name, label, state, bytes, rows, rows_rejected FROM system.loads"),
            "t|jan|finished|20|2|1");
  EXPECT_EQ(cluster.Query(2, "SELECT place, column_name, error_code FROM system.rejected_rows"),
            "line 3|id|22P02");
}

}  // namespace
}  // namespace colonnade::node
