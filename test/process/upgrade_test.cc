// A live cluster, rolled between this release and the same code under a later number and feature
// level (test/later).
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <csignal>
#include <filesystem>
#include <map>

#include "node/release.h"
#include "test/process/processes.h"

namespace colonnade::test {
namespace {

class Upgrade : public testing::Test {
 protected:
  static std::string Later() { return NodeBinary() + "-later"; }

  void SetUp() override {
    // No node has all of it, so every query needs the others.
    ASSERT_EQ(Outcome(cluster_[0].Sql("CREATE TABLE spread (n bigint) WITH (replicas = 1, tablets "
                                      "= 6); CREATE TABLE kept (n bigint PRIMARY KEY); "
                                      "INSERT INTO spread SELECT generate_series(1, 100000)")),
              "200");
  }

  void Roll(NodeProcess& node, const std::string& binary) {
    ASSERT_EQ(node.Stop(SIGTERM), 0);
    node.binary = binary;
    cluster_.StartAll();
    WriteAndReadEverywhere();
  }

  void WriteAndReadEverywhere() {
    for (NodeProcess& node : cluster_) {
      ++rows_;
      EXPECT_EQ(Outcome(node.Sql(fmt::format("INSERT INTO kept VALUES ({})", rows_))), "200");
      EXPECT_EQ(node.Rows("SET LOCAL distribution = always; SELECT count(DISTINCT n), "
                          "(SELECT count(*) FROM kept JOIN spread USING (n)) FROM spread"),
                fmt::format("[[100000,{}]]", rows_));
    }
  }

  bool AllUse(uint32_t level) {
    return std::ranges::all_of(cluster_, [&](const NodeProcess& node) {
      return At(node.Get("/v1/status"), "/feature_level") == std::to_string(level);
    });
  }

  static std::map<std::string, std::string> FilesOf(const NodeProcess& node) {
    std::map<std::string, std::string> files;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(node.data())) {
      if (entry.is_regular_file()) files[entry.path()] = ReadFile(entry.path());
    }
    return files;
  }

  static bool HasImage(const NodeProcess& node) {
    for (const auto& entry : std::filesystem::directory_iterator(node.data() + "/catalog")) {
      if (entry.path().stem() == "image") return true;
    }
    return false;
  }

  // Leaves the node stopped.
  static void ExpectThisReleaseToRefuse(NodeProcess& node) {
    ASSERT_EQ(node.Stop(SIGTERM), 0);
    const auto before = FilesOf(node);
    const Finished refusal =
        RunToEnd({NodeBinary(), "--listen", node.address(), "--data", node.data(), node.flags[0]});
    EXPECT_EQ(refusal.exit_code, 1);
    EXPECT_THAT(refusal.output, testing::HasSubstr("feature level 999"));
    EXPECT_TRUE(FilesOf(node) == before);
  }

  Cluster cluster_{3};
  int rows_ = 0;
};

TEST_F(Upgrade, GoesBackNodeByNodeWhileOneHasNotFollowed) {
  Roll(cluster_[0], Later());
  Roll(cluster_[1], Later());
  EXPECT_EQ(Outcome(cluster_[0].Sql("CHECKPOINT")), "200");
  EXPECT_TRUE(AllUse(node::kFeatureLevel));
  Roll(cluster_[0], NodeBinary());
  Roll(cluster_[1], NodeBinary());
  EXPECT_TRUE(AllUse(node::kFeatureLevel));
}

TEST_F(Upgrade, RaisesTheFeatureLevelAtTheEndAndThenHasNoWayBack) {
  for (NodeProcess& node : cluster_) Roll(node, Later());
  ASSERT_TRUE(Eventually([&] { return AllUse(999); }));
  WriteAndReadEverywhere();

  ASSERT_TRUE(Eventually([&] { return HasImage(cluster_[1]); }));
  ExpectThisReleaseToRefuse(cluster_[1]);
  cluster_.StartAll();
  WriteAndReadEverywhere();
}

}  // namespace
}  // namespace colonnade::test
