// Large statements work, and those beyond a limit are refused before they can harm the process.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include "base/random.h"
#include "base/work_meter.h"
#include "test/support/memory_database.h"
#include "test/support/results.h"

namespace colonnade::test {
namespace {

// In the pattern, {0} is the count so far and {1} is one more.
std::string Repeat(std::string_view pattern, int times) {
  std::string text;
  for (int i = 0; i < times; ++i) text += fmt::format(fmt::runtime(pattern), i, i + 1);
  return text;
}

struct Nest {
  std::string Sql(int depth) const {
    return std::string(before) + Repeat(open, depth) + std::string(core) + Repeat(close, depth);
  }

  std::string_view before;
  std::string_view open;
  std::string_view core;
  std::string_view close;
  int allowed;  // At least this deep.
};

constexpr Nest kNests[] = {
    {"SELECT a FROM t WHERE ", "(", "a = 1", ")", 900},
    {"SELECT a FROM t WHERE 0 < ", "", "a", " + a", 900},
    {"SELECT a FROM t WHERE 0 < ", "abs(", "a", ")", 900},
    {"SELECT a FROM t WHERE 0 < ", "", "a", "::text::int", 450},
    {"SELECT a FROM t WHERE 0 < ", "CASE WHEN a = 1 THEN ", "a", " END", 900},
    {"SELECT a FROM t WHERE ", "NOT NOT ", "a = 1", "", 450},
    {"SELECT a FROM t WHERE ", "a > 0 AND (a < 0 OR (", "a = 1", "))", 200},
    {"SELECT a FROM t WHERE ", "(", "a = 1", ") BETWEEN false AND true", 10},
    {"SELECT ", "(SELECT ", "1", ")", 90},
    {"SELECT a FROM ", "(SELECT a FROM ", "t", ") x", 90},
    {"SELECT a FROM t WHERE ", "EXISTS (SELECT FROM t x WHERE x.a = t.a AND ", "true", ")", 20},
    {"", "(", "TABLE t", ")", 100},
    {"", "", "TABLE t", " INTERSECT TABLE t", 100},
    {"SELECT t.a FROM ", "", "t", " JOIN t t{0} USING (a)", 250},
    {"SELECT t.a FROM ", "", "t", ", (SELECT) t{0}", 250},
    {"SELECT a FROM t WHERE ", "", "true", " AND a IN (TABLE t)", 250},
    {"WITH t0 AS (TABLE t)", ", t{1} AS (TABLE t{0})", " TABLE t1", "", 250},
    {"", "WITH RECURSIVE r AS ((", "SELECT 1", ") UNION SELECT 1) TABLE r", 5},
};

class Limits : public testing::Test {
 protected:
  Limits() { Must(db_.Run("CREATE TABLE t (a int); INSERT INTO t VALUES (1)")); }

  MemoryDatabase db_;
};

TEST_F(Limits, DeepStatementsRunAndDeeperOnesAreRefused) {
  for (const Nest& nest : kNests) {
    SCOPED_TRACE(nest.Sql(2));
    EXPECT_EQ(db_.Query(nest.Sql(nest.allowed)), "1");
    EXPECT_EQ(db_.Query(nest.Sql(20'000)), "ERROR 54001");
  }
}

TEST_F(Limits, ViewsCountTowardsTheDepth) {
  Must(db_.Run("CREATE VIEW v0 AS TABLE t;" + Repeat("CREATE VIEW v{1} AS TABLE v{0};", 100)));
  EXPECT_EQ(db_.Query("TABLE v100"), "1");
  EXPECT_EQ(db_.Query("SELECT " + Repeat("abs(", 500) + "(TABLE v100)" + Repeat(")", 500)),
            "ERROR 54001");
}

TEST_F(Limits, LongListsAndChainsHaveNoDepth) {
  constexpr int kLong = 100'000;
  EXPECT_EQ(db_.Query("SELECT a FROM t WHERE a IN (" + Repeat("{0}, ", kLong) + "-1)"), "1");
  EXPECT_EQ(db_.Query("SELECT a FROM t WHERE " + Repeat("a = {0} OR ", kLong / 5) + "false"), "1");
  EXPECT_EQ(db_.Query("SELECT a FROM t WHERE " + Repeat("a <> -{0} AND ", kLong / 5) + "true"),
            "1");
  EXPECT_EQ(db_.Query("SELECT count(*) FROM (" + Repeat("SELECT {0} UNION ALL ", kLong / 5) +
                      "TABLE t) x"),
            "20001");
  EXPECT_EQ(
      db_.Query("SELECT count(*) FROM (VALUES " + Repeat("({0}, 'x'), ", kLong) + "(0, '')) x"),
      "100001");
  Must(db_.Run("INSERT INTO t VALUES " + Repeat("({0}), ", kLong) + "(NULL)"));
  EXPECT_EQ(db_.Query("SELECT count(*), sum(a) FROM t"), "100002|4999950001");
}

TEST_F(Limits, WidthsAreBounded) {
  EXPECT_EQ(db_.Query("SELECT " + Repeat("{0}, ", 1664) + "1"), "ERROR 54011");
  EXPECT_EQ(db_.Query("CREATE TABLE u (" + Repeat("c{0} int, ", 1600) + "z int)"), "ERROR 54011");
  EXPECT_EQ(db_.Query("SELECT concat(" + Repeat("{0}, ", 100) + "1)"), "ERROR 54023");
}

// Parsing and binding may be stopped at any check, and must then give up without harm.
TEST_F(Limits, BindingCanBeStoppedAnywhere) {
  Must(db_.Run(R"(CREATE SEQUENCE q;
      CREATE TABLE u (a serial PRIMARY KEY, b text DEFAULT 'x' || nextval('q'), c int CHECK (c > a));
      CREATE VIEW v AS SELECT a, b, nextval('q') FROM u JOIN t USING (a))"));
  for (const std::string_view sql :
       {"SELECT a::int2 IN (1, 2), a = ANY ('{1,2}'), (SELECT max(c) FROM u WHERE c < v.a) FROM v",
        "SELECT grouping(a), rank() OVER (ORDER BY a) FROM u GROUP BY CUBE (a, b)",
        "WITH RECURSIVE r AS (TABLE t UNION SELECT a + 1 FROM r) SELECT 'u'::regclass FROM r",
        "INSERT INTO u (c) VALUES (1), (DEFAULT) ON CONFLICT (a) DO UPDATE SET c = 2 RETURNING *",
        "UPDATE u SET b = DEFAULT FROM t WHERE t.a = c",
        "CREATE TABLE w (LIKE u INCLUDING ALL, d int DEFAULT 1 + 1)",
        "ALTER SEQUENCE q RENAME TO p", "ALTER TABLE u RENAME a TO z", "ALTER TABLE u RENAME TO w",
        "ALTER TABLE u ALTER c TYPE bigint", "ALTER TABLE u DROP c", "DROP SEQUENCE q CASCADE",
        "SHOW CREATE TABLE u"}) {
    SCOPED_TRACE(sql);
    for (size_t bytes = 0;; bytes += 40) {
      WorkMeter meter(db_.memory());
      const auto bound = meter.RunIfBrief([&]() -> Result<sql::Statement> {
        TRY(WorkMeter::Check(WorkMeter::kBriefSteps - bytes));
        return db_.Bind(sql);
      });
      if (!bound) continue;
      EXPECT_GT(bytes, 0U);
      Must(*bound);
      break;
    }
  }
}

// Real statements with words swapped, dropped or added give an answer or a located error.
TEST_F(Limits, MangledStatementsAreHandled) {
  const std::vector<std::vector<std::string>> statements = {
      {"SELECT", "DISTINCT", "a",        ",", "sum",   "(",    "a", ")",
       "OVER",   "(",        "ORDER BY", "1", ")",     "FROM", "t", "GROUP BY",
       "ROLLUP", "(",        "a",        ")", "LIMIT", "1"},
      {"WITH", "w",    "AS", "(",  "VALUES", "(",  "1", ")",      ")", "SELECT", "*", "FROM", "w",
       "LEFT", "JOIN", "t",  "ON", "a",      "IN", "(", "SELECT", "t", ".",      "a", ")"},
      {"INSERT INTO", "t", "(", "a", ")", "VALUES", "(", "DEFAULT", ")", ",", "(", "'2'",
       "::", "int", ")"},
      {"SELECT", "CASE", "a", "WHEN", "1", "THEN", "ARRAY", "[",    "NULL", "]",     "END",   ",",
       "(",      "a",    ",", "a",    ")", "IS",   "NULL",  "FROM", "t",    "UNION", "TABLE", "t"},
      {"CREATE", "TABLE", "u", "(", "a", "int", "DEFAULT", "-", "1", "CHECK", "(", "a", "BETWEEN",
       "1", "AND", "1", ")", ")"}};
  Random random(1);
  const auto pick = [&](const auto& items) { return items[random.Below(items.size())]; };
  for (int round = 0; round < 20'000; ++round) {
    std::vector<std::string> words = pick(statements);
    for (size_t edits = 1 + random.Below(2); edits > 0; --edits) {
      std::string& word = words[random.Below(words.size())];
      const std::string other = pick(pick(statements));
      word = pick(std::vector<std::string>{"", other, word + " " + other});
    }
    const std::string sql = fmt::format("{}", fmt::join(words, " "));
    const Result<sql::Statement> bound = db_.Bind(sql);
    if (!bound.ok()) {
      ASSERT_GT(bound.error().position(), 0U) << sql;
    } else if (bound->changes.empty() && !bound->write) {
      ASSERT_NE(db_.Query(sql), "ERROR XX000") << sql;
    }
  }
}

}  // namespace
}  // namespace colonnade::test
