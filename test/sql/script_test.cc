// Runs each file under test/sql/scripts in a database of its own. test/sql/README.md has the
// format.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <optional>

#include "base/types/type_name.h"
#include "test/sql/scattered_tables.h"
#include "test/support/files.h"
#include "test/support/memory_database.h"
#include "test/support/node_session.h"

namespace colonnade::test {
namespace {

namespace fs = std::filesystem;
using Lines = std::vector<std::string>;

const fs::path kScripts = "test/sql/scripts";

std::string Join(const Lines& lines) { return fmt::format("{}", fmt::join(lines, "\n")); }

// Whether the statement fixes the order of its rows.
bool IsOrdered(std::string_view sql) {
  if (sql.starts_with("EXPLAIN") || sql.starts_with("SHOW") || sql.starts_with("DESCRIBE"))
    return true;
  int depth = 0;
  for (; !sql.empty(); sql.remove_prefix(1)) {
    depth += sql[0] == '(' ? 1 : sql[0] == ')' ? -1 : 0;
    if (depth == 0 && sql.starts_with("ORDER BY")) return true;
  }
  return false;
}

Lines Render(const Result<QueryAnswer>& answer, bool is_ordered) {
  if (!answer.ok()) return {fmt::format("ERROR {}", answer.error().code().code())};
  if (answer->columns.empty()) return {};
  Lines heads;
  for (const sql::ResultColumn& column : answer->columns) {
    heads.push_back(fmt::format("{}:{}{}", column.name, ShortTypeName(column.type),
                                column.type.array ? "[]" : ""));
  }
  Lines lines = {fmt::format("{}", fmt::join(heads, "|"))};
  for (const std::string& row : answer->Lines()) {
    std::string& line = lines.emplace_back(row.empty() ? "(empty)" : "");
    for (const char c : row) line += c == '\n' ? "\\n" : std::string(1, c);
  }
  if (!is_ordered) std::sort(lines.begin() + 1, lines.end());
  return lines;
}

// Without nodes it is the engine alone. On several, every query is split.
class ScriptDatabase {
 public:
  explicit ScriptDatabase(size_t nodes) {
    if (nodes > 0) {
      cluster_.emplace(nodes);
    } else {
      memory_.emplace();
    }
  }

  Result<QueryAnswer> Run(const Lines& comments, const std::string& sql) {
    if (memory_) return memory_->Run(sql);
    const auto named = std::ranges::find_if(
        comments, [](const std::string& comment) { return comment.starts_with("# Session "); });
    const std::string name = named == comments.end() ? "" : *named;
    const auto [session, is_new] = sessions_.try_emplace(name, *cluster_, 0);
    if (is_new && cluster_->size() > 1) TRY(session->second.Run("SET distribution = always"));
    return session->second.Run(cluster_->size() > 3 ? WithScatteredTables(sql) : sql);
  }

 private:
  std::optional<MemoryDatabase> memory_;
  std::optional<sim::Cluster> cluster_;
  std::map<std::string, NodeSession> sessions_;
};

// Without a number of nodes, it runs as its first line asks.
void RunScript(const fs::path& path, std::optional<size_t> nodes = {}, bool spills = false) {
  const bool rewrites = std::getenv("REWRITE") != nullptr && !nodes;
  const auto records = ReadParagraphs(path);
  ScriptDatabase database(nodes.value_or(records.at(0).lines.at(0) == "# On a node."));
  if (spills) ASSERT_TRUE(database.Run({}, "ALTER SYSTEM SET force_spill = '64kB'").ok());
  Lines rewritten;
  for (const auto& [line, lines] : records) {
    const auto divider = std::ranges::find(lines, "----");
    const auto code = std::find_if(lines.begin(), divider,
                                   [](const std::string& one) { return !one.starts_with('#'); });
    const std::string sql = Join({code, divider});
    if (nodes && sql.starts_with("EXPLAIN")) continue;  // Plans differ on several nodes.
    const Result<QueryAnswer> answer = database.Run({lines.begin(), code}, sql);
    const Lines actual = Render(answer, IsOrdered(sql));
    const Lines expected(divider == lines.end() ? divider : divider + 1, lines.end());
    if (actual != expected && !rewrites) {
      const std::string why = answer.ok()
                                  ? ""
                                  : fmt::format(" at {}: {} {}", answer.error().position(),
                                                answer.error().message(), answer.error().hint());
      ADD_FAILURE_AT(path.c_str(), line) << sql << "\n-- expected:\n"
                                         << Join(expected) << "\n-- actual:\n"
                                         << Join(actual) << why;
    }
    rewritten.push_back(Join({lines.begin(), divider}) +
                        (actual.empty() ? "" : "\n----\n" + Join(actual)) + "\n");
  }
  if (rewrites) std::ofstream(path) << Join(rewritten);
}

std::vector<fs::path> ListScripts() {
  if (const char* only = std::getenv("SCRIPT")) return {only};
  std::vector<fs::path> paths;
  for (const auto& entry : fs::recursive_directory_iterator(kScripts)) {
    if (entry.path().extension() == ".test") paths.push_back(entry.path());
  }
  std::ranges::sort(paths);
  return paths;
}

class Script : public testing::TestWithParam<fs::path> {};

TEST_P(Script, Passes) { RunScript(GetParam()); }

std::string NameOfScript(const testing::TestParamInfo<fs::path>& info) {
  std::string name =
      info.param.parent_path().filename().string() + "_" + info.param.stem().string();
  std::ranges::replace_if(name, [](char c) { return std::isalnum(c) == 0; }, '_');
  return name;
}

INSTANTIATE_TEST_SUITE_P(, Script, testing::ValuesIn(ListScripts()), NameOfScript);

std::vector<fs::path> ListScriptsOfQueries() {
  std::vector<fs::path> paths = ListScripts();
  std::erase_if(paths, [](const fs::path& path) {
    const fs::path folder = path.parent_path().filename();
    return folder != "engine" && folder != "queries";
  });
  return paths;
}

class SplitScript : public Script {};
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(SplitScript);

TEST_P(SplitScript, PassesWithSpillingForced) { RunScript(GetParam(), 1, /*spills=*/true); }
TEST_P(SplitScript, PassesOnThreeNodesWithSpillingForced) { RunScript(GetParam(), 3, true); }
TEST_P(SplitScript, PassesOnThreeNodes) { RunScript(GetParam(), 3); }
TEST_P(SplitScript, PassesOnFiveWithOneReplica) { RunScript(GetParam(), 5); }

INSTANTIATE_TEST_SUITE_P(, SplitScript, testing::ValuesIn(ListScriptsOfQueries()), NameOfScript);

}  // namespace
}  // namespace colonnade::test
