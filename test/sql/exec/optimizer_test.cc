// What the optimiser makes of a query, as EXPLAIN tells it.
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "test/support/memory_database.h"

namespace colonnade::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class OptimizerTest : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_EQ(
        database_.Query(
            "CREATE TABLE fact AS SELECT n AS id, n % 100 AS k FROM generate_series(1, 5000) n;"
            "CREATE TABLE dim AS SELECT n AS key, n % 10 AS tag FROM generate_series(0, 99) n"),
        "");
  }
  std::string Explain(const std::string& query) { return database_.Query("EXPLAIN " + query); }

  MemoryDatabase database_;
};

TEST_F(OptimizerTest, BuildsOnTheSmallerSideAndFiltersTheOtherByItsKeys) {
  EXPECT_THAT(Explain("ANALYZE SELECT id FROM dim, fact WHERE k = key AND tag = 3"),
              ContainsRegex("Inner join on k = key.*Scan fact [^\n]*actual 500,.*"
                            "Scan dim [^\n]*where tag = 3"));
}

TEST_F(OptimizerTest, MakesJoinsStricter) {
  EXPECT_THAT(Explain("SELECT id FROM fact LEFT JOIN dim ON k = key WHERE tag > 1"),
              HasSubstr("Inner join"));
  EXPECT_THAT(Explain("SELECT id FROM fact WHERE k IN (SELECT key FROM dim)"),
              HasSubstr("Semi join"));
  EXPECT_THAT(
      Explain("SELECT id FROM fact, dim WHERE (k = key AND id = 1) OR (k = key AND id = tag)"),
      HasSubstr("Inner join on k = key AND"));
}

TEST_F(OptimizerTest, GroupsBeforeAJoinThatKeepsTheRows) {
  const std::string query = "SELECT tag, count(*), sum(id) FROM fact JOIN dim ON k = key ";
  EXPECT_THAT(Explain(query + "GROUP BY tag"), ContainsRegex("join on .*Aggregate .* by k"));
  EXPECT_THAT(Explain(query + "WHERE tag = 3 GROUP BY tag"),
              Not(ContainsRegex("join on .*Aggregate")));
}

TEST_F(OptimizerTest, ReadsOnlyWhatIsNeeded) {
  EXPECT_THAT(Explain("SELECT k FROM (SELECT *, id / 0 FROM fact) f WHERE k = 1 + 2"),
              HasSubstr("Scan fact [k] where k = 3"));
  EXPECT_THAT(Explain("SELECT id + 1 FROM fact ORDER BY k LIMIT 2 OFFSET 3"), HasSubstr("Top 5"));
}

TEST_F(OptimizerTest, OrdersAChainOfManyTablesWithoutACrossProduct) {
  for (const int tables : {8, 64}) {
    std::string from = "dim t0";
    std::string where = "t0.tag = 3";
    for (int i = 1; i < tables; ++i) {
      from += fmt::format(", dim t{}", i * 5 % tables);
      where += fmt::format(" AND t{}.key = t{}.key + 0", i - 1, i);
    }
    const std::string query = fmt::format("SELECT count(*) FROM {} WHERE {}", from, where);
    EXPECT_THAT(Explain(query), Not(HasSubstr("join  ")));
    EXPECT_EQ(database_.Query(query), "10");
  }
}

}  // namespace
}  // namespace colonnade::test
