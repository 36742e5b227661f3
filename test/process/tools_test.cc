#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <csignal>

#include "test/process/processes.h"

namespace colonnade::test {
namespace {

using testing::HasSubstr;

std::string NobodysAddress() { return fmt::format("127.0.0.1:{}", UnusedPort()); }

class Tools : public testing::Test {
 protected:
  Tools() { EXPECT_EQ(Outcome(node_.Sql("CREATE TABLE my_table (n int, s text)")), "200"); }

  // The first address is dead, so each run also fails over.
  Finished Run(const std::string& tool, std::vector<std::string> words,
               std::string_view input = "") {
    words.insert(words.begin(),
                 {NodeBinary(), tool, "--connect", NobodysAddress() + "," + node_.address()});
    return RunToEnd(words, input);
  }
  std::string File(const std::string& name, std::string_view content) {
    WriteFile(scratch_.path() + "/" + name, content);
    return scratch_.path() + "/" + name;
  }
  std::string Numbers() { return node_.Rows("SELECT n FROM my_table ORDER BY n"); }

  Cluster cluster_{1};
  NodeProcess& node_ = cluster_[0];
  ScratchDirectory scratch_;
};

TEST_F(Tools, ShellPrintsPlainRowsInAPipeAndATableOnRequest) {
  const Finished script =
      Run("shell", {}, "INSERT INTO my_table\nVALUES (1, 'a;b');\nSELECT * FROM my_table");
  EXPECT_EQ(script.exit_code, 0);
  EXPECT_EQ(script.output, "n\ts\n1\ta;b\n");
  EXPECT_EQ(Run("shell", {"--no-header", "-f", File("q.sql", "SELECT 1; SELECT 2;")}).output,
            "1\n2\n");
  EXPECT_EQ(Run("shell", {"--format=table", "-c", "SELECT * FROM my_table"}).output,
            " n | s\n---+-----\n 1 | a;b\n(1 row)\n");
  EXPECT_THAT(Run("shell", {"-c", "\\d"}).output, HasSubstr("public\tmy_table\t1\t"));
  EXPECT_THAT(Run("shell", {"-c", "\\d my_table"}).output, HasSubstr(" n      | integer\n"));
}

TEST_F(Tools, ShellStopsAtTheFirstErrorAndSaysWhatKindItWas) {
  const Finished run =
      Run("shell",
          {"-c", "INSERT INTO my_table VALUES (1); SELECT x; INSERT INTO my_table VALUES (2)"});
  EXPECT_EQ(run.exit_code, 1);
  EXPECT_THAT(run.output, HasSubstr("LINE 1: SELECT x\n               ^\n"));
  EXPECT_EQ(Numbers(), "[[1]]");
  EXPECT_EQ(Run("shell", {"-f", scratch_.path() + "/absent"}).exit_code, 2);
  EXPECT_EQ(
      RunToEnd({NodeBinary(), "shell", "--connect", NobodysAddress(), "-c", "SELECT 1"}).exit_code,
      3);
}

TEST_F(Tools, ShellReportsAResultThatFailsLate) {
  std::string csv;
  for (int n = 0; n <= 200'000; ++n) csv += fmt::format("{},some text\n", n);
  ASSERT_EQ(Outcome(node_.Post("/v1/load/my_table", csv)), "200");
  for (const char* format : {"--format=csv", "--format=table"}) {
    const Finished run =
        Run("shell",
            {format, "-c",
             "SELECT s, 1 / (200000 - n) FROM (SELECT * FROM my_table ORDER BY n LIMIT 300000) t"});
    EXPECT_EQ(run.exit_code, 1);
    EXPECT_TRUE(run.output.ends_with("ERROR 22012: division by zero\n")) << format;
  }
}

TEST_F(Tools, ShellSendsATransactionWhole) {
  const std::string begin = "BEGIN; INSERT INTO my_table VALUES (1);\n";
  EXPECT_EQ(Run("shell", {}, begin + "ROLLBACK;").exit_code, 0);
  EXPECT_EQ(Run("shell", {}, begin + "INSERT INTO my_table VALUES ('x'); COMMIT;").exit_code, 1);
  EXPECT_EQ(Run("shell", {}, begin).exit_code, 1);
  EXPECT_EQ(Numbers(), "[]");
  EXPECT_EQ(Run("shell", {}, begin + "INSERT INTO my_table VALUES (2); COMMIT;").exit_code, 0);
  EXPECT_EQ(Numbers(), "[[1],[2]]");
}

TEST_F(Tools, LoadTakesPatternsAndNamesTheTableAfterTheFile) {
  File("My-Table.1.csv", "n,s\n1,a\n");
  File("My-Table.2.csv", "n,s\n2,b\n");
  for (int run = 0; run < 2; ++run) {
    const Finished load = Run("load", {"--label", "both", scratch_.path() + "/*.csv"});
    EXPECT_EQ(load.exit_code, 0) << load.output;
    EXPECT_EQ(Numbers(), "[[1],[2]]");
  }
  EXPECT_EQ(Run("load", {scratch_.path() + "/*.tsv"}).exit_code, 2);
}

TEST_F(Tools, LoadTakesAllOfATablesFilesOrNone) {
  const std::vector<std::string> words = {"-t", "my_table", File("a.csv", "n,s\n1,a\n"),
                                          File("b\".json", R"({"n": "x"} {"n": 2})")};
  EXPECT_THAT(Run("load", words).output, testing::ContainsRegex("b%22.json: line 1"));
  EXPECT_EQ(Numbers(), "[]");

  std::vector<std::string> lenient = words;
  lenient.insert(lenient.end(), {"--max-errors", "1", "--label", "mixed"});
  EXPECT_THAT(Run("load", lenient).output, HasSubstr("2 files: 2 rows into my_table, 1 rejected"));
  EXPECT_EQ(node_.Rows("SELECT place, column_name, error_code, record FROM system.rejected_rows "
                       "WHERE label = 'mixed'"),
            R"([["line 1","n","22P02","{\"n\": \"x\"}"]])");
}

TEST_F(Tools, LoadSaysWhenItWroteNothingAndTakesAFileOnce) {
  const std::string file = File("my_table.csv", "n,s\n1,a\n");
  EXPECT_THAT(Run("load", {file, "-o", "dry_run=true"}).output, HasSubstr("1 rows would go"));
  const std::vector<std::string> words = {"--label", "once", file, scratch_.path() + "/my*"};
  EXPECT_EQ(Run("load", words).exit_code, 0);
  EXPECT_THAT(Run("load", words).output, HasSubstr("loaded earlier"));
  EXPECT_EQ(Numbers(), "[[1]]");
  EXPECT_EQ(node_.Rows("SELECT state, rows FROM system.loads ORDER BY state"),
            R"([["dry_run",0],["duplicate",0],["finished",1]])");
}

TEST_F(Tools, LoadPassesOnAnEmptyNullMarker) {
  EXPECT_EQ(
      Run("load", {"--create", "--null", "", File("marks.csv", "n,m\n1,NA\n2,3\n3,\n")}).exit_code,
      0);
  EXPECT_EQ(node_.Rows("SELECT m FROM marks ORDER BY n"), R"([["NA"],["3"],[null]])");
}

TEST_F(Tools, LoadReadsAPipeAndPassesOptionsOn) {
  const Finished load = RunToEnd(
      {"sh", "-c", R"(cat | "$0" load --connect "$1" -t my_table --delimiter ';' -o null=?)",
       NodeBinary(), node_.address()},
      "1;a,b\n2;?\n");
  EXPECT_EQ(load.exit_code, 0) << load.output;
  EXPECT_EQ(node_.Rows("SELECT * FROM my_table ORDER BY n"), R"([[1,"a,b"],[2,null]])");
}

TEST_F(Tools, LoadNamesTheFileAndLineOfABadRow) {
  const Finished load = Run("load", {File("my_table.csv", "n,s\n1,a\nx,b\n")});
  EXPECT_EQ(load.exit_code, 1);
  EXPECT_THAT(load.output, testing::ContainsRegex("my_table.csv: .*line 3"));
  EXPECT_EQ(Numbers(), "[]");
}

TEST(LoadTool, GoesOnThroughAnotherNodeWhenItsOwnDies) {
  Cluster cluster(3);
  ASSERT_EQ(Outcome(cluster[0].Sql("CREATE TABLE t (n int)")), "200");
  const ScratchDirectory scratch;
  std::string csv;
  for (int n = 0; n < 3'000'000; ++n) csv += std::to_string(n) + "\n";
  WriteFile(scratch.path() + "/t.csv", csv);
  Process load({NodeBinary(), "load", "--connect",
                cluster[0].address() + "," + cluster[1].address(), scratch.path() + "/t.csv"},
               scratch.path() + "/output");
  ASSERT_TRUE(Eventually([&] {
    return At(cluster[0].Get("/v1/status"), "/running_requests") == "1" ||
           !ReadFile(scratch.path() + "/output").empty();
  }));
  cluster[0].Kill();
  EXPECT_EQ(load.Wait(), 0) << ReadFile(scratch.path() + "/output");
  cluster.StartAll();
  EXPECT_EQ(cluster[0].Rows("SELECT count(*), sum(n) FROM t"), "[[3000000,4499998500000]]");
}

TEST(MakeRun, ShowsAnAnswerFromThreeNodesAndStopsThemAll) {
  const ScratchDirectory scratch;
  uint16_t first = UnusedPort();
  while (UnusedPort() != first + 1 || UnusedPort() != first + 2) first = UnusedPort();
  for (const std::string name : {"first", "again"}) {
    const std::string output = scratch.path() + "/" + name;
    Process run({"tools/run-cluster.sh", NodeBinary(), scratch.path(), std::to_string(first)},
                output);
    ASSERT_TRUE(Eventually([&] {
      return ReadFile(output).ends_with("Ctrl-C stops the cluster.\n");
    })) << ReadFile(output);
    EXPECT_THAT(ReadFile(output), HasSubstr(R"("rows":[["ATL",)"));
    EXPECT_EQ(
        At(TcpClient(first + 1).Request("POST", "/v1/sql", "SELECT count(*) FROM sample_flights"),
           "/rows"),
        "[[200000]]");
    run.Signal(SIGTERM);
    EXPECT_EQ(run.Wait(), 0);
    for (int node = 0; node < 3; ++node) EXPECT_FALSE(TcpClient(first + node).connected());
  }
}

}  // namespace
}  // namespace colonnade::test
