#include "node/cli/inspect.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <string>

#include "test/support/results.h"
#include "test/support/scratch_directory.h"
#include "test/support/sim/cluster.h"

namespace colonnade::node {
namespace {

using test::Must;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

// The directory of a stopped node with an image, a segment and a batch in the journal.
class InspectTest : public testing::Test {
 protected:
  InspectTest() {
    for (const char* sql : {"ALTER SYSTEM SET inline_write_bytes = '0B'",
                            "CREATE TABLE t (city text) WITH (tablets = 1)",
                            "INSERT INTO t VALUES ('Oslo'), ('Bern')", "OPTIMIZE TABLE t",
                            "CHECKPOINT", "INSERT INTO t VALUES ('Lima')"}) {
      Must(cluster_.Sql(0, sql));
    }
    cluster_.world().RunFor(1s);
    cluster_.host(0).End(sim::Crash::kKill);
  }

  size_t Run(const std::string& path = ".", bool contents = false) {
    output_.clear();
    const auto print = [&](std::string_view line) { output_ += fmt::format("{}\n", line); };
    return Inspect(disk_, path, {contents, print});
  }
  std::string PathWith(std::string_view part) const {
    for (const auto& [path, bytes] : disk_.Files()) {
      if (path.find(part) != std::string::npos) return path;
    }
    UNREACHABLE();
  }

  sim::Cluster cluster_{1};
  sim::SimDisk& disk_ = cluster_.host(0).disk();
  std::string output_;
};

TEST_F(InspectTest, DescribesEveryFileOfASoundDirectory) {
  EXPECT_EQ(Run(), 0);
  EXPECT_THAT(output_, ContainsRegex("identity: ok: node [0-9a-f]{16} of cluster .* at n0:7400"));
  EXPECT_THAT(output_, HasSubstr("catalog/ballot: ok: term 2, voted for"));
  EXPECT_THAT(output_, ContainsRegex("image.[0-9]+: ok: .* 1 members, 1 tables, 1 tablets"));
  EXPECT_THAT(output_, HasSubstr("catalog/log: ok: records 1 to"));
  EXPECT_THAT(output_, ContainsRegex("journal: ok: records . to 2"));
  EXPECT_THAT(output_, HasSubstr(".seg: ok: 2 rows"));
  EXPECT_THAT(output_, Not(HasSubstr("not checked")));
}

TEST_F(InspectTest, PrintsContentsOnRequest) {
  EXPECT_EQ(Run("catalog/log", true), 0);
  EXPECT_THAT(output_, ContainsRegex("1: term [0-9], voters .*create_table .*name: \"city\""));
  EXPECT_EQ(Run("journal", true), 0);
  EXPECT_THAT(output_, ContainsRegex("2: tablet [0-9]+, part [0-9-]+, [0-9]+ bytes"));
  EXPECT_EQ(Run(PathWith("image."), true), 0);
  EXPECT_THAT(output_, HasSubstr("city"));
  EXPECT_EQ(Run(PathWith(".seg"), true), 0);
  EXPECT_THAT(output_, HasSubstr("text"));
}

TEST_F(InspectTest, FindsAFlippedBitInEachKindOfFile) {
  for (const char* part : {".seg", "image.", "catalog/log/0", "journal/0"}) {
    const std::string path = PathWith(part);
    const size_t offset = disk_.Files().at(path).find_last_not_of('\0');
    disk_.FlipBit(path, offset);
    EXPECT_EQ(Run(), 1) << path;
    EXPECT_THAT(output_, HasSubstr("DAMAGED"));
    disk_.FlipBit(path, offset);
  }
}

TEST_F(InspectTest, ATornTailIsNoDamageAndStaysAsItIs) {
  const std::string path = PathWith("journal/0");
  disk_.FlipBit(path, 50'000);
  EXPECT_EQ(Run(), 0);
  EXPECT_THAT(output_, HasSubstr("torn tail"));
  EXPECT_NE(disk_.Files().at(path)[50'000], 0);
}

TEST_F(InspectTest, TheCommandSaysItsVerdictInItsExitCode) {
  const test::ScratchDirectory directory;
  for (const auto& [path, bytes] : disk_.Files()) {
    const std::filesystem::path copy = directory.path() + "/" + path;
    std::filesystem::create_directories(copy.parent_path());
    std::ofstream(copy) << bytes;
  }
  const auto run = [&](const std::string& path) {
    const std::string whole = directory.path() + "/" + path;
    const char* const arguments[] = {"inspect", whole.c_str()};
    testing::internal::CaptureStdout();
    const int exit_code = RunInspect(arguments);
    output_ = testing::internal::GetCapturedStdout();
    return exit_code;
  };
  EXPECT_EQ(run(""), 0);
  EXPECT_THAT(output_, HasSubstr("identity: ok"));
  EXPECT_EQ(run(PathWith(".seg")), 0);
  std::filesystem::resize_file(directory.path() + "/" + PathWith(".seg"), 10);
  EXPECT_EQ(run(""), kExitFailure);
  EXPECT_EQ(run("nothing"), kExitUsage);
}

}  // namespace
}  // namespace colonnade::node
