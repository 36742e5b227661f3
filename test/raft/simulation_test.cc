#include "test/raft/simulation.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "test/support/environment.h"

namespace colonnade::raft {
namespace {

using test::FromEnvironment;

// `make sim-raft SEEDS=100000 FIRST_SEED=1` runs more, or one again.
TEST(RaftSimulation, KeepsItsPromisesAndRecovers) {
  constexpr uint64_t kQuickSeeds = 300;
  const uint64_t first = FromEnvironment("FIRST_SEED", 1);
  const uint64_t seeds = FromEnvironment("SEEDS", kQuickSeeds);
  Counters counters;
  for (uint64_t seed = first; seed < first + seeds; ++seed) {
    const std::string violation = Simulate(seed, counters).violation;
    if (!violation.empty()) fmt::print(stderr, "seed {}: {}\n", seed, violation);
    ASSERT_TRUE(violation.empty());
  }
  if (seeds > kQuickSeeds) {
    for (const auto& [path, count] : counters) fmt::print("{:>12}  {}\n", count, path);
  }
  if (seeds < kQuickSeeds) return;
  for (const char* path :
       {"archive reads", "changes of members", "configurations undone", "logs damaged",
        "loss bounds", "proposals held off by a leader", "reads served", "snapshots installed",
        "snapshots not needed", "tails overwritten", "take-overs", "votes withheld after damage"}) {
    EXPECT_GT(counters[path], 0U) << path;
  }
}

TEST(RaftSimulation, ASeedReplaysExactly) {
  Counters counters;
  EXPECT_EQ(Simulate(7, counters).fingerprint, Simulate(7, counters).fingerprint);
  EXPECT_NE(Simulate(7, counters).fingerprint, Simulate(8, counters).fingerprint);
}

}  // namespace
}  // namespace colonnade::raft
