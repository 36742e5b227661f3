// SQLite's public corpus, run as the engine `postgresql`.
#include <fmt/format.h>
#include <gtest/gtest.h>
#include <openssl/evp.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <set>
#include <sstream>

#include "base/types/text_output.h"
#include "test/sql/scattered_tables.h"
#include "test/support/files.h"
#include "test/support/node_session.h"

namespace colonnade::test {
namespace {

using Lines = std::vector<std::string>;

constexpr int kMaxFailures = 20;

std::string Md5(const Lines& values) {
  std::string text;
  for (const std::string& value : values) text += value + "\n";
  std::array<unsigned char, 16> digest{};
  EVP_Digest(text.data(), text.size(), digest.data(), nullptr, EVP_md5(), nullptr);
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

std::string Print(const Value& value, char kind) {
  const std::string text = ToText(value);
  if (value.is_null() || kind == 'T') return text.empty() ? "(empty)" : text;
  if (kind == 'R') return fmt::format("{:.3f}", std::stod(text));
  return std::to_string(static_cast<int64_t>(std::stold(text)));
}

Lines Print(const QueryAnswer& answer, std::string_view kinds, std::string_view order) {
  std::vector<Lines> rows;
  for (const std::vector<Value>& values : answer.rows) {
    Lines& row = rows.emplace_back();
    for (const Value& value : values) row.push_back(Print(value, kinds.at(row.size())));
  }
  if (order == "rowsort") std::ranges::sort(rows);
  Lines values;
  for (const Lines& row : rows) values.insert(values.end(), row.begin(), row.end());
  if (order == "valuesort") std::ranges::sort(values);
  return values;
}

// What is wrong with the record's outcome, or nothing.
std::string Check(const Lines& lines, NodeSession& database, bool scatters) {
  auto line = lines.begin();
  std::string command;
  std::string argument;
  std::string order;
  do {
    if (line == lines.end()) return "";
    std::istringstream(*line++) >> command >> argument >> order;
    if (command == (argument == "postgresql" ? "skipif" : "onlyif")) return "";
  } while (command != "statement" && command != "query");

  const auto divider = std::find(line, lines.end(), "----");
  const std::string sql = fmt::format("{}", fmt::join(line, divider, "\n"));
  const Result<QueryAnswer> answer = database.Run(scatters ? WithScatteredTables(sql) : sql);
  if (!answer.ok()) return sql + "\n" + answer.error().ToString();
  if (command == "statement") return "";
  Lines actual = Print(*answer, argument, order);
  const Lines expected(divider == lines.end() ? divider : divider + 1, lines.end());
  if (expected.size() == 1 && expected[0].find("values hashing to") != std::string::npos) {
    actual = {fmt::format("{} values hashing to {}", actual.size(), Md5(actual))};
  }
  if (actual == expected) return "";
  return fmt::format("{}\nexpected {}\nactual {}", sql, fmt::join(expected, " "),
                     fmt::join(actual, " "));
}

class SqlLogicTest : public testing::TestWithParam<std::string> {};

TEST_P(SqlLogicTest, PassesWhatPostgresqlPasses) {
  const std::string path = "../shared/sqllogictest/" + GetParam() + ".test";
  if (!std::filesystem::exists(path)) GTEST_SKIP() << path << " is absent";
  const auto postgresql_fails =
      GetParam() == "expr" ? std::set<size_t>{46600, 77843, 80572} : std::set<size_t>();
  const char* nodes = std::getenv("NODES");
  sim::Cluster cluster(nodes == nullptr ? 1 : std::stoul(nodes));
  NodeSession database(cluster, 0);
  if (cluster.size() > 1) ASSERT_TRUE(database.Run("SET distribution = always").ok());
  if (std::getenv("SPILL") != nullptr)
    ASSERT_TRUE(database.Run("ALTER SYSTEM SET force_spill = '64kB'").ok());
  int failures = 0;
  for (const auto& [line, lines] : ReadParagraphs(path)) {
    const auto known = postgresql_fails.lower_bound(line);
    if (known != postgresql_fails.end() && *known < line + lines.size()) continue;
    const std::string problem = Check(lines, database, /*scatters=*/cluster.size() > 3);
    if (!problem.empty() && ++failures <= kMaxFailures)
      ADD_FAILURE_AT(path.c_str(), line) << problem;
  }
  EXPECT_EQ(failures, 0);
}

INSTANTIATE_TEST_SUITE_P(, SqlLogicTest,
                         testing::Values("aggregates", "expr", "groupby", "select", "select1",
                                         "select3", "select4", "select5"),
                         [](const auto& info) { return info.param; });

}  // namespace
}  // namespace colonnade::test
