// Queries whose fragments run on several nodes of a simulated cluster.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <optional>
#include <regex>
#include <set>
#include <string>

#include "node/cluster/control/consensus.h"
#include "node/cluster/control/protocol.h"
#include "node/cluster/query/excerpt.h"
#include "node/cluster/query/query.pb.h"
#include "test/cluster/cluster_fixture.h"
#include "test/support/node_session.h"

namespace colonnade::node {
namespace {

using testing::ContainsRegex;
using testing::Not;

// Takes rows only while it is open.
class GatedSink final : public ResultSink {
 public:
  void Begin(const std::vector<sql::ResultColumn>&, const sql::Session&) override {}
  Status Consume(Batch batch, uint64_t) override {
    rows += batch.rows;
    return Ok();
  }
  bool IsFull() const override { return !is_open_ && rows > 0; }
  void WhenNotFull(Job resume) override {
    IsFull() ? waiting_.push_back(std::move(resume)) : resume();
  }
  void Open() {
    is_open_ = true;
    for (const Job& resume : std::exchange(waiting_, {})) resume();
  }

  uint64_t rows = 0;
  std::optional<Result<Response>> outcome;

 private:
  bool is_open_ = false;
  std::vector<Job> waiting_;
};

Task<> ExecuteInto(Node& node, SqlRequest request, GatedSink& sink) {
  sink.outcome = co_await node.Execute(std::move(request), sink);
}

Task<> SendInto(sim::Cluster& cluster, SqlRequest request,
                std::optional<Result<sim::Answer>>& answer) {
  answer = co_await cluster.Send(0, std::move(request));
}

class Distributed : public testing::Test {
 protected:
  void MakeTables(int replicas, int sales = 6000) {
    Run(fmt::format(R"(
      CREATE TABLE sales (id int, shop int, item bigint, price numeric(8,2), note text)
        DISTRIBUTED BY (id) WITH (replicas = {0});
      CREATE TABLE shops (id bigint, region text) DISTRIBUTED BY (region) WITH (replicas = {0});
      INSERT INTO sales SELECT n, nullif(n % 41, 7), n * 7919::bigint % 1500, n % 1000 / 4.0,
        md5(n::text) FROM generate_series(1, {1}) n;
      INSERT INTO shops SELECT nullif(n, 9), 'region ' || n % 6 FROM generate_series(3, 50) n)",
                    replicas, sales));
  }
  void Run(const std::string& sql) { Must(cluster.Sql(0, sql)); }
  std::string Split(const std::string& sql, size_t node = 0) {
    return cluster.Query(node, "SET distribution = always; " + sql);
  }
  // On the last node, so that the others never come to hold what they have no replica of.
  std::string Whole(const std::string& sql) {
    return cluster.Query(4, "SET distribution = never; " + sql);
  }
  // What each node counted for the first line that has the words.
  std::vector<uint64_t> NodeCounts(const std::string& plan, const std::string& words,
                                   const std::string& label) {
    std::vector<uint64_t> counts;
    std::string rest = plan.substr(plan.find('\n', plan.find(words)));
    const std::regex line("^\n *\\| [^ ]+ " + label + " ([0-9]+)[^\n]*");
    for (std::smatch match; std::regex_search(rest, match, line); rest = match.suffix().str()) {
      counts.push_back(std::stoull(match[1]));
    }
    return counts;
  }
  // On how many nodes, besides the first, requests are using memory.
  testing::AssertionResult BusyNodesBecome(const std::string& count) {
    return Becomes(
        cluster, 1,
        "SELECT count(*) FROM system.memory WHERE request_bytes > 0 AND node <> 'n0:7400'", count);
  }

  sim::Cluster cluster{5};
};

const char* const kQueries[] = {
    "SELECT count(*), sum(price), avg(price), min(note), stddev(item)::int FROM sales",
    "SELECT count(*), sum(price) FROM sales WHERE id < 0",
    "SELECT shop, count(*), sum(price * (1 - 0.05) + 1) FROM sales GROUP BY 1 ORDER BY 1",
    "SELECT id % 3, shop % 2, count(*) FROM sales GROUP BY CUBE (1, 2) ORDER BY 1, 2, 3",
    "SELECT count(*) FROM sales WHERE id < 0 GROUP BY ROLLUP (shop)",
    "SELECT shop, count(DISTINCT item) FROM sales GROUP BY 1 ORDER BY 1",
    "SELECT note, count(DISTINCT shop) FROM sales GROUP BY 1 ORDER BY 1",
    "SELECT shop, count(DISTINCT item) FROM sales GROUP BY ROLLUP (1) ORDER BY 1, 2",
    "SELECT shop + 1, count(DISTINCT item), count(DISTINCT price), sum(id), percentile_disc(0.5) "
    "WITHIN GROUP (ORDER BY price) FROM sales GROUP BY 1 ORDER BY 1",
    "SELECT count(DISTINCT item), md5(string_agg(note, '' ORDER BY id)) FROM sales",
    "SELECT md5(string_agg(note, '')) FROM (SELECT note FROM sales ORDER BY item DESC, id) s",
    "SELECT DISTINCT shop / 4 FROM sales ORDER BY 1",
    "SELECT id, note FROM sales ORDER BY shop NULLS FIRST, note DESC",
    "SELECT id FROM sales ORDER BY item + id DESC, id LIMIT 7 OFFSET 5",
    "SELECT count(*) FROM (SELECT * FROM sales LIMIT 100 OFFSET 5950) s",
    "SELECT sum(r * id), max(s) FROM (SELECT id, rank() OVER (PARTITION BY shop % 9 ORDER BY item) "
    "r, sum(price) OVER (ORDER BY id) s FROM sales) w",
    "SELECT region, sum(price) FROM sales JOIN shops ON shop = shops.id GROUP BY 1 ORDER BY 1",
    "SELECT region, count(*) FROM sales LEFT JOIN shops ON shop = shops.id GROUP BY 1 ORDER BY 1",
    "SELECT shop, count(*) FROM shops LEFT JOIN sales ON shop = shops.id GROUP BY 1 ORDER BY 1",
    "SELECT shops.id, count(*) FROM sales FULL JOIN shops ON shop = shops.id GROUP BY 1 ORDER BY 1",
    "SELECT count(*) FROM sales JOIN shops ON shop IS NOT DISTINCT FROM shops.id",
    "SELECT count(*), sum(a.id) FROM sales a JOIN sales b ON a.item = b.id AND b.shop < 5",
    "SELECT count(*), sum(a.id) FROM sales a JOIN sales b USING (item) WHERE a.id < b.id",
    "SELECT b.id IS NULL, count(*) FROM (SELECT b.id FROM sales a LEFT JOIN sales b ON a.id = b.id "
    "AND b.shop = 3 GROUP BY 1) b GROUP BY 1 ORDER BY 1",
    "SELECT count(*) FROM shops a, shops b WHERE a.id < b.id",
    "SELECT count(*) FROM shops WHERE id NOT IN (SELECT shop FROM sales)",
    "SELECT id, id IN (SELECT shop FROM sales), EXISTS (SELECT FROM sales WHERE item = shops.id * "
    "40) FROM shops ORDER BY 1",
    "SELECT count(*) FROM sales a WHERE price > (SELECT avg(price) FROM sales WHERE shop = a.shop)",
    "SELECT (SELECT id FROM sales WHERE shop = 3) FROM shops",
    "SELECT count(*) FROM generate_series(1, 50) n LEFT JOIN sales ON n = shop WHERE id IS NULL",
    "SELECT count(*), sum(n) FROM (SELECT id n FROM sales UNION SELECT id FROM shops UNION ALL "
    "VALUES (1), (2)) u",
    "SELECT count(*) FROM (SELECT item FROM sales EXCEPT ALL SELECT id FROM sales) e",
    "WITH t AS (SELECT item, sum(price) total FROM sales GROUP BY 1) SELECT item FROM t WHERE "
    "total = (SELECT max(total) FROM t) ORDER BY 1",
    "WITH RECURSIVE r(n, depth) AS (SELECT id::bigint, 0 FROM sales WHERE id < 4 UNION ALL SELECT "
    "item, depth + 1 FROM r JOIN sales ON id = n WHERE depth < 5) SELECT * FROM r ORDER BY 2, 1",
    "SELECT count(*) FROM sales WHERE shop = 3 AND current_setting(left('TimeZone' || note, 8)) = "
    "'UTC'",
    "SET TIME ZONE 'Asia/Tokyo'; SELECT max(to_timestamp(id)::text) FROM sales",
    "SELECT count(DISTINCT r) FROM (SELECT random() r FROM sales) s",
    "SELECT count(*), sum(id) FROM sales TABLESAMPLE BERNOULLI (30) REPEATABLE (7) WHERE shop > 2",
    "SELECT count(*) FROM sales TABLESAMPLE SYSTEM (50) REPEATABLE (7)",
    "SELECT sum(1 / (id - 4321)) FROM sales",
    "SELECT count(*), max(length(s)) FROM (SELECT repeat(note, 100000) s FROM sales WHERE id < 4 "
    "ORDER BY id) big",
};

TEST_F(Distributed, GivesTheAnswersOfOneNode) {
  MakeTables(1);
  size_t node = 0;
  for (const std::string sql : kQueries) {
    const std::string expected = Whole(sql);
    EXPECT_THAT(expected, Not(ContainsRegex("^ERROR (42|0A)"))) << sql;
    EXPECT_EQ(Split(sql, node++ % 4), expected) << sql;
    EXPECT_EQ(cluster.Query(node % 4, sql), expected) << sql;
  }
}

TEST_F(Distributed, SurvivesLostRepeatedAndLatePackets) {
  MakeTables(3);
  const std::string sql =
      "SELECT a.shop, count(*), max(b.note) FROM sales a JOIN sales b USING (item) GROUP BY 1 "
      "ORDER BY 1";
  const std::string expected = Whole(sql);
  cluster.world().network().faults() = {
      .loss = 0.01, .refusal = 0.02, .duplication = 0.1, .straggling = 0.1};
  for (size_t node = 0; node < 4; ++node) EXPECT_EQ(Split(sql, node), expected);
}

TEST_F(Distributed, ScansWhereTheTabletsAre) {
  MakeTables(1, 60'000);
  const uint64_t before = cluster.world().network().bytes_sent();
  EXPECT_EQ(cluster.Query(1, "SELECT count(*) FROM sales WHERE note < 'g'"), "60000");
  EXPECT_LT(cluster.world().network().bytes_sent() - before, 20'000);
  EXPECT_THAT(Split("EXPLAIN SELECT note FROM sales WHERE id = 5"),
              HasSubstr("in 1 of 12 tablets"));
}

TEST_F(Distributed, KeepsASmallQueryOnOneNode) {
  MakeTables(5);
  const std::string explain = "EXPLAIN SELECT count(*) FROM sales JOIN shops ON shop = shops.id";
  EXPECT_THAT(cluster.Query(0, explain), Not(HasSubstr("Fragment")));
  EXPECT_THAT(Split(explain), HasSubstr("Fragment 2 on 5 nodes"));
}

TEST_F(Distributed, SplitsReplicasOnlyWhereItPays) {
  Run("CREATE TABLE t (n) DISTRIBUTED BY (n) WITH (replicas = 5) AS SELECT generate_series(1, "
      "250000)");
  EXPECT_THAT(cluster.Query(0, "EXPLAIN SELECT sum(n) FROM t"), HasSubstr("on 5 nodes"));
  for (const std::string sql : {"SELECT * FROM t", "SELECT n + 1 FROM t LIMIT 5"}) {
    EXPECT_THAT(cluster.Query(0, "EXPLAIN " + sql), Not(HasSubstr("Fragment"))) << sql;
  }
}

TEST_F(Distributed, JoinsColocatedAndReplicatedTablesInPlace) {
  MakeTables(2);
  Run(R"(CREATE TABLE returns (sale bigint, shop int) DISTRIBUTED BY (sale)
           WITH (colocate_with = 'sales');
         CREATE TABLE places (id int) DISTRIBUTED REPLICATED;
         INSERT INTO returns SELECT id, shop FROM sales WHERE id % 3 = 0;
         INSERT INTO places SELECT generate_series(1, 5))");
  const std::string sql =
      "SELECT count(*) FROM sales JOIN returns ON sales.id = sale JOIN places ON places.id = "
      "returns.shop";
  EXPECT_EQ(Split(sql), Whole(sql));
  EXPECT_THAT(Split("EXPLAIN " + sql), StartsWith("Fragment 2 on"));
}

TEST_F(Distributed, JoinsColocatedTablesBeforeItMovesWideRows) {
  MakeTables(1);
  Run(R"(CREATE TABLE lines (sale, n) DISTRIBUTED BY (sale) WITH (colocate_with = 'sales') AS
           SELECT id, n FROM sales, generate_series(1, 2) n;
         CREATE TABLE items (id, a, b, c, d) DISTRIBUTED BY (id) WITH (replicas = 1) AS
           SELECT n, md5(n::text), 'b' || n, 'c' || n, 'd' || n FROM generate_series(0::int8, 5000) n)");
  const std::string sql =
      "SELECT max(a || b || c || d || n) FROM items JOIN sales ON items.id = item JOIN lines ON "
      "sale = sales.id";
  EXPECT_EQ(Split(sql), Whole(sql));
  EXPECT_THAT(Split("EXPLAIN " + sql),
              ContainsRegex("Shuffle by item.*join on (sale = id|id = sale)"));
}

TEST_F(Distributed, SendsTheRowsOfSmallGroupsOnce) {
  MakeTables(1);
  const std::string sql = "EXPLAIN SELECT count(DISTINCT price) FROM sales GROUP BY ";
  EXPECT_THAT(Split(sql + "note"), Not(HasSubstr("Partial")));
  EXPECT_THAT(Split(sql + "shop"), HasSubstr("Partial"));
}

TEST_F(Distributed, SendsAJoinsKeysToRemoteScans) {
  MakeTables(1);
  const std::string plan = Split(
      "EXPLAIN ANALYZE SELECT count(*) FROM shops WHERE region = 'region 1' AND EXISTS "
      "(SELECT FROM sales WHERE item = shops.id)");
  EXPECT_THAT(plan, HasSubstr("Shuffle by item"));
  EXPECT_THAT(plan, ContainsRegex("Scan sales [^\n]*actual 32,"));
}

TEST_F(Distributed, SpreadsASkewedKey) {
  Run(R"(CREATE TABLE a (id, k, name) DISTRIBUTED BY (id) WITH (replicas = 1) AS
           SELECT n, CASE WHEN n % 5 = 0 THEN n ELSE 7 END, 'x' FROM generate_series(1, 30000) n;
         CREATE TABLE b (id, k, name) DISTRIBUTED BY (id) WITH (replicas = 1) AS
           SELECT n, n, chr(120 + n % 7) FROM generate_series(1, 25000) n)");
  for (const std::string keys : {"k", "k, name"}) {
    const std::string sql = "SELECT count(*), sum(b.id) FROM a LEFT JOIN b USING (" + keys + ")";
    EXPECT_EQ(Split(sql), Whole(sql));
    const std::string plan = Split("EXPLAIN ANALYZE " + sql);
    EXPECT_THAT(plan, HasSubstr("spreading 1 common value"));
    const std::vector<uint64_t> joined = NodeCounts(plan, " join on", "actual");
    ASSERT_EQ(joined.size(), 5) << plan;
    EXPECT_LT(std::ranges::max(joined), 12'000) << plan;
  }
}

TEST_F(Distributed, ExplainsAsJson) {
  MakeTables(1);
  const std::string plan = Split("EXPLAIN (ANALYZE, FORMAT JSON) SELECT count(*) FROM sales");
  EXPECT_EQ(cluster.Query(0, fmt::format(R"(
      SELECT gather->>'Rows Sent', json_array_length(gather->'Nodes'),
             gather#>>'{{Plans,0,Plans,0,Actual Rows}}'
      FROM (SELECT '{}'::json#>'{{0,Plan,Plans,0,Plans,0,Plans,0}}' gather) g)",
                                         plan)),
            "4|5|6000");
}

TEST_F(Distributed, ReadsTheTransactionsOwnWritesAndThePast) {
  MakeTables(1);
  const Version before = Must(cluster.Sql(0, "SELECT 1")).response.version;
  EXPECT_EQ(Split(R"(DELETE FROM sales WHERE id > 10; INSERT INTO sales (id) VALUES (100);
                     CREATE TABLE mine (id) DISTRIBUTED BY (id) WITH (replicas = 1)
                       AS SELECT id FROM sales;
                     SELECT count(*), sum(id) FROM sales JOIN mine USING (id))"),
            "11|155");
  EXPECT_EQ(Split(fmt::format("SELECT count(*) FROM sales FOR VERSION AS OF {}", before), 1),
            "6000");
}

TEST_F(Distributed, WritesFromEveryNodeInOneCommit) {
  MakeTables(1);
  const Response made = Must(cluster.Sql(0, R"(SET distribution = always;
      CREATE TABLE twin WITH (replicas = 2) AS SELECT id, note FROM sales)"))
                            .response;
  EXPECT_EQ(made.row_count, 6000);
  EXPECT_EQ(Whole("SELECT count(DISTINCT id), count(*), count(DISTINCT _version) FROM twin"),
            "6000|6000|1");
  const catalog::CatalogPtr catalog = cluster.node(0)->catalog();
  size_t parts = 0;
  for (const auto& [id, tablet] : catalog->tablets) {
    if (catalog->tables.at(tablet->table)->name == "twin") parts += tablet->parts.size();
  }
  EXPECT_EQ(parts, 5);

  EXPECT_THAT(Split("INSERT INTO twin SELECT 1 / (id - 4321), note FROM sales"),
              StartsWith("ERROR 22012"));
  EXPECT_EQ(Split("SELECT count(*) FROM twin"), "6000");
}

TEST_F(Distributed, ReadsTheColumnGroupThatSuitsTheQuery) {
  MakeTables(1);
  Run("CREATE COLUMN GROUP by_item ON sales (item, price) DISTRIBUTED BY (item) ORDER BY (item)");
  const std::string sql = "SELECT count(*), sum(price) FROM sales WHERE item = 5";
  EXPECT_THAT(Split("EXPLAIN " + sql), HasSubstr("Scan sales using column group by_item"));
  EXPECT_EQ(Split(sql), Whole(sql));
  EXPECT_THAT(Split("INSERT INTO sales (item, price) VALUES (5, 1); " + sql), StartsWith("5|"));
  EXPECT_THAT(Split("EXPLAIN SELECT note FROM sales WHERE item = 5"), Not(HasSubstr("group")));
}

// Wherever in the query it happens.
TEST_F(Distributed, RetriesWithoutANodeThatDiesOrStalls) {
  MakeTables(3);
  const std::string sql =
      "SELECT a.shop, count(*) FROM sales a JOIN sales b USING (item) GROUP BY 1 ORDER BY 1";
  const std::string expected = Whole(sql);
  Run("CREATE TABLE ids (id int)");
  constexpr int kRounds = 16;
  for (int round = 0; round < kRounds; ++round) {
    const size_t victim = 1 + round % 4;
    const bool writes = round % 4 == round / 4;
    std::optional<Result<sim::Answer>> answer;
    const uint64_t packets =
        cluster.world().network().packets_sent() + (writes ? 2 : 12) * round + 12;
    cluster.clients().Spawn(SendInto(
        cluster,
        {"SET distribution = always; " + (writes ? "INSERT INTO ids SELECT id FROM sales" : sql)},
        answer));
    ASSERT_TRUE(cluster.world().RunUntil(
        [&] { return answer || cluster.world().network().packets_sent() >= packets; }));
    EXPECT_FALSE(answer) << round;
    round % 3 == 0 ? cluster.host(victim).Pause(20s) : cluster.host(victim).End(Crash::kKill);
    ASSERT_TRUE(cluster.world().RunUntil([&] { return answer.has_value(); }, 19s)) << round;
    EXPECT_EQ(Must(*answer).Text(), writes ? "" : expected) << round;
    Must(cluster.Restart(victim));
    Must(cluster.WaitUntilReady());
    cluster.world().RunFor(2s);
  }
  EXPECT_EQ(Split("SELECT count(*), count(DISTINCT id) FROM ids"), "24000|6000");
}

class SlowReplica : public Distributed {
 protected:
  static constexpr const char* kSql =
      "SELECT a.shop, count(*) FROM sales a JOIN sales b USING (item) GROUP BY 1 ORDER BY 1";

  SlowReplica() {
    MakeTables(3);
    expected = Split(kSql);
    while (victim == *cluster.Leader()) ++victim;
  }
  // In simulated time.
  Duration TimeOfQuery() {
    const Instant start = cluster.host(0).Now();
    EXPECT_EQ(Split(kSql), expected);
    return cluster.host(0).Now() - start;
  }

  std::string expected;
  size_t victim = 1;
};

TEST_F(SlowReplica, IsRacedAndThenAvoidedWhileItsLinkIsSlow) {
  cluster.world().network().Slow(cluster.host(victim), cluster.host(0), 900ms);
  EXPECT_LT(TimeOfQuery(), 500ms);
  EXPECT_LT(TimeOfQuery(), 40ms);
  cluster.world().network().Heal();
  EXPECT_TRUE(BusyNodesBecome("0"));
  cluster.world().RunFor(10s);
  EXPECT_THAT(Split(std::string("EXPLAIN ") + kSql), HasSubstr("on 5 nodes"));
}

TEST_F(SlowReplica, IsRacedWhereverInTheQueryItFreezes) {
  for (uint64_t packets = 0; packets <= 60; packets += 15) {
    std::optional<Result<sim::Answer>> answer;
    const uint64_t moment = cluster.world().network().packets_sent() + packets;
    cluster.clients().Spawn(
        SendInto(cluster, {std::string("SET distribution = always; ") + kSql}, answer));
    ASSERT_TRUE(cluster.world().RunUntil(
        [&] { return cluster.world().network().packets_sent() >= moment; }));
    ASSERT_FALSE(answer);
    cluster.host(victim).Pause(2s);
    ASSERT_TRUE(cluster.world().RunUntil([&] { return answer.has_value(); }, 500ms)) << packets;
    EXPECT_EQ(Must(*answer).Text(), expected);
    cluster.world().RunFor(10s);
  }
  EXPECT_TRUE(BusyNodesBecome("0"));
}

TEST_F(SlowReplica, IsWaitedForOnceTheBudgetIsSpent) {
  int raced = 0;
  for (int round = 0; round < 24; ++round) {
    cluster.host(victim).Pause(600ms);
    const Instant start = cluster.host(0).Now();
    EXPECT_EQ(Split("SELECT count(*) FROM sales"), "6000");
    raced += cluster.host(0).Now() - start < 500ms;
    cluster.world().RunFor(6s);
  }
  EXPECT_GE(raced, 16);
  EXPECT_LE(raced, 19);
}

TEST_F(Distributed, AQueryKeepsItsPlaceWhileOnlyOtherNodesWork) {
  Run("ALTER SYSTEM SET large_queries = 1");
  Run("CREATE TABLE t WITH (replicas = 1, tablets = 1) AS SELECT generate_series(1, 150000) n");
  const size_t asked = cluster.Query(0, "SELECT node FROM system.replicas") == "n0:7400";
  cluster.world().job_delays().compute = 200ms;
  const RequestOptions options;
  std::array<GatedSink, 2> sinks;
  const auto begin = [&](GatedSink& sink) {
    cluster.host(asked).Spawn(ExecuteInto(
        *cluster.node(asked),
        {"SELECT count(*) FROM (SELECT n, md5(n::text) s FROM t) a JOIN (SELECT n, md5(n::text) s "
         "FROM t) b ON a.s = b.s, LATERAL generate_series(a.n, b.n + 1000000) g",
         {},
         options},
        sink));
    cluster.world().RunFor(5s);
  };
  std::ranges::for_each(sinks, begin);
  EXPECT_EQ(cluster.Query(2,
                          "SELECT string_agg(state, ' ' ORDER BY started), max(progress) > 0 FROM "
                          "system.queries WHERE query LIKE 'SELECT count%'"),
            "running queued|t");
  *options.cancelled = true;
  ASSERT_TRUE(cluster.world().RunUntil([&] { return sinks[0].outcome && sinks[1].outcome; }));
}

TEST_F(Distributed, ASplitWaitsForAWriteFromEveryNode) {
  Run(R"(CREATE TABLE source DISTRIBUTED BY (n) AS SELECT generate_series(1, 20000) n;
         CREATE TABLE t (note text) WITH (tablets = 1); ALTER TABLE t RESET (tablets))");
  const std::string insert = "INSERT INTO t SELECT md5(n::text) FROM source";
  Run(insert);
  test::NodeSession writer(cluster, (*cluster.Leader() + 1) % 5);
  Must(writer.Run("BEGIN; SET distribution = always; " + insert));
  Run("ALTER SYSTEM SET tablet_split_size = '256kB'");
  cluster.world().RunFor(12s);
  Must(writer.Run("COMMIT"));
  EXPECT_TRUE(
      Becomes(cluster, 0, "SELECT count(*) > 1 FROM system.tablets WHERE table_name = 't'", "t"));
  EXPECT_EQ(Split("SELECT count(*) FROM t"), "40000");
}

TEST_F(Distributed, ReadsAnotherReplicaOfADamagedFile) {
  Run("CREATE TABLE t (id bigint NOT NULL, note text) WITH (replicas = 2, tablets = 1)");
  Must(cluster.Load(0, "t", Csv(0, kBulk)));
  const std::string sql = "SELECT count(DISTINCT note) FROM t";
  const catalog::CatalogPtr catalog = cluster.node(0)->catalog();
  const NodeId first = catalog->tablets.begin()->second->replicas[0];
  size_t asked = 0;
  for (size_t node = 0; node < cluster.size(); ++node) {
    if (SegmentFiles(cluster, node).empty()) asked = node;
    if (cluster.host(node).address() != catalog->members.at(first).address) continue;
    for (const auto& [path, bytes] : SegmentFiles(cluster, node)) {
      cluster.host(node).disk().FlipBit(path, bytes.size() / 2);
    }
  }
  EXPECT_EQ(cluster.Query(asked, sql), std::to_string(kBulk));
}

TEST_F(Distributed, ForgetsTheQueryOfACoordinatorThatDies) {
  MakeTables(1);
  std::optional<Result<sim::Answer>> answer;
  cluster.clients().Spawn(SendInto(
      cluster,
      {"SET distribution = always; SELECT count(*) FROM sales a JOIN sales b USING (item)"},
      answer));
  const uint64_t packets = cluster.world().network().packets_sent() + 60;
  ASSERT_TRUE(cluster.world().RunUntil(
      [&] { return cluster.world().network().packets_sent() >= packets; }));
  EXPECT_FALSE(answer);
  cluster.host(0).End(Crash::kKill);
  EXPECT_TRUE(BusyNodesBecome("0"));
}

TEST_F(Distributed, NeedsOnlyTheTabletsThatItsConditionsAllow) {
  MakeTables(1);
  cluster.host(3).End(Crash::kKill);
  EXPECT_THAT(cluster.Query(0, "SELECT count(*) FROM sales"), HasSubstr("can be reached"));
  std::set<std::string> answers;
  for (int id = 1; id <= 12; ++id) {
    answers.insert(cluster.Query(0, fmt::format("SELECT count(*) FROM sales WHERE id = {}", id)));
  }
  EXPECT_TRUE(answers.contains("1"));
  EXPECT_FALSE(answers.contains("0"));
}

TEST_F(Distributed, ChargesWhatAClientThatDoesNotReadHolds) {
  Run("CREATE TABLE t (id bigint, note text) WITH (replicas = 5, tablets = 1)");
  Must(cluster.Load(0, "t", Csv(0, 60'000)));
  GatedSink sink;
  cluster.host(0).Spawn(ExecuteInto(*cluster.node(0), {"SELECT note FROM t"}, sink));
  // A mebibyte for the client, and the open row group.
  EXPECT_TRUE(Becomes(cluster, 1, "SELECT max(request_bytes) > 1500000 FROM system.memory", "t"));
  sink.Open();
  EXPECT_TRUE(
      Becomes(cluster, 1, "SELECT request_bytes FROM system.memory WHERE node = 'n0:7400'", "0"));
  EXPECT_EQ(sink.rows, 60'000);
}

class SlowReader : public Distributed {
 protected:
  // Its rows would take 190 MB.
  void Begin(int replicas, RequestOptions options = {}) {
    MakeTables(replicas);
    before = cluster.world().network().bytes_sent();
    cluster.host(0).Spawn(ExecuteInto(
        *cluster.node(0),
        {"SET distribution = always; SELECT md5(note || n) FROM sales, generate_series(1, 1000) n",
         {},
         std::move(options)},
        sink));
    ASSERT_TRUE(cluster.world().RunUntil([&] { return sink.rows > 0; }));
    EXPECT_TRUE(BusyNodesBecome("4"));
  }
  void AwaitOutcome() {
    sink.Open();
    ASSERT_TRUE(cluster.world().RunUntil([&] { return sink.outcome.has_value(); }));
  }

  GatedSink sink;
  uint64_t before = 0;
};

TEST_F(SlowReader, HoldsEveryNodeBackUntilItCancels) {
  const RequestOptions options;
  Begin(1, options);
  cluster.world().RunFor(30s);
  EXPECT_FALSE(sink.outcome);
  EXPECT_LT(cluster.world().network().bytes_sent() - before, 20 << 20);
  *options.cancelled = true;
  EXPECT_TRUE(BusyNodesBecome("0"));
  AwaitOutcome();
  EXPECT_EQ(CodeOf(*sink.outcome), "57014");
}

TEST_F(SlowReader, StopsEveryNodeAtItsTimeout) {
  Begin(1, {.timeout = 5s});
  EXPECT_TRUE(BusyNodesBecome("0"));
  AwaitOutcome();
  EXPECT_EQ(CodeOf(*sink.outcome), "57014");
}

TEST_F(SlowReader, GetsAnErrorIfTheOnlyReplicaDies) {
  Begin(1);
  cluster.host(2).End(Crash::kKill);
  AwaitOutcome();
  EXPECT_FALSE(sink.outcome->ok());
}

TEST_F(SlowReader, LeavesNoWorkBehindIfItsNodeIsCutOff) {
  Begin(1);
  cluster.world().network().Isolate(cluster.host(0));
  EXPECT_TRUE(BusyNodesBecome("0"));
  AwaitOutcome();
  EXPECT_FALSE(sink.outcome->ok());
}

TEST(Summaries, AMalformedQuestionIsRefused) {
  sim::Cluster cluster(1);
  Must(cluster.Sql(0, "CREATE TABLE t AS SELECT 1 AS a"));
  const catalog::CatalogPtr catalog = cluster.node(0)->catalog();
  const catalog::Table& table = *catalog->tables.begin()->second;
  const auto ask = [&](uint32_t column, uint32_t type) {
    pb::SummarizeColumns question;
    *question.mutable_table() = ExcerptToRead(*catalog, table, table.tablets(), 0);
    question.mutable_table()->mutable_table()->mutable_columns(0)->mutable_type()->set_id(type);
    question.add_columns(column);
    Consensus& consensus = cluster.node(0)->services().consensus;
    return CodeOf(cluster.world().Await(
        consensus.peers().Call(consensus.self(), Service::kSummarizeColumns, Lane::kData,
                               control::Pack(question), cluster.host(0).Now() + 1s)));
  };
  EXPECT_EQ(ask(1, Raw(TypeId::kInteger)), "ok");
  EXPECT_EQ(ask(9, Raw(TypeId::kInteger)), "XX001");
  EXPECT_EQ(ask(1, 7), "58030");
  EXPECT_EQ(ask(1, Raw(TypeId::kText)), "XX001");
}

}  // namespace
}  // namespace colonnade::node
