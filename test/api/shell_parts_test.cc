#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <sstream>
#include <string>
#include <vector>

#include "node/cli/client/progress_bar.h"
#include "node/cli/shell/display.h"
#include "node/cli/shell/statement_splitter.h"

namespace colonnade::node {
namespace {

using testing::ElementsAre;

std::vector<std::string> Split(const std::string& script) {
  StatementSplitter splitter;
  std::vector<std::string> statements;
  std::istringstream lines(script);
  for (std::string line; std::getline(lines, line);) {
    splitter.AddLine(line);
    while (const auto statement = splitter.Next()) statements.push_back(*statement);
  }
  if (const auto rest = splitter.TakeRest()) statements.push_back(*rest);
  return statements;
}

TEST(StatementSplitter, CutsAtSemicolons) {
  EXPECT_THAT(Split("a; b\nc;;\n  -- d;\n/* e; */ f"), ElementsAre("a", "b\nc", "f"));
  EXPECT_THAT(Split("a; -- b\n/* c */"), ElementsAre("a"));
  EXPECT_THAT(Split("$1; a$b$; type'\\'; c"), ElementsAre("$1", "a$b$", "type'\\'", "c"));
}

TEST(StatementSplitter, DoesNotCutInsideQuotesOrComments) {
  for (const std::string whole : {"a ';\n'';'", "\"a;\"\"\"", "E'\\';''\\';'", "$$;$$",
                                  "$x$ $$; $x$", "a /* /* ; */ ; */ b", "a -- ;\nb"}) {
    EXPECT_THAT(Split(whole + "; z"), ElementsAre(whole, "z"));
  }
  EXPECT_THAT(Split("a 'open; b"), ElementsAre("a 'open; b"));
}

TEST(Display, AlignsWideCharactersAndDefusesControlCharacters) {
  EXPECT_EQ(FormatTable(JsonView(
                R"({"columns": [{"name": "city", "type": "text"}, {"name": "n", "type": "bigint"}],
                                     "rows": [["東京都", 1], ["a\u001bb", 100], [null, 20]], "row_count": 3})")),
            " city   |   n\n"
            "--------+-----\n"
            " 東京都 |   1\n"
            " a\\x1Bb | 100\n"
            " NULL   |  20\n"
            "(3 rows)\n");
}

TEST(Display, PointsAtAnError) {
  EXPECT_EQ(FormatError(Error(sqlstate::kUndefinedColumn, "no x").At(13).WithHint("try y"),
                        "SELECT\n'東', x\nFROM t"),
            "ERROR 42703: no x\n"
            "LINE 2: '東', x\n"
            "              ^\n"
            "HINT: try y\n");
}

TEST(ProgressBar, GivesTheRateAndTheTimeLeft) {
  EXPECT_EQ(DescribeProgress(50'000'000, 200'000'000, 2s),
            "[######                  ]  25%  50.0 MB  25.0 MB/s  6 s left");
  EXPECT_EQ(DescribeProgress(50'000'000, std::nullopt, 2s), "50.0 MB  25.0 MB/s");
}

}  // namespace
}  // namespace colonnade::node
