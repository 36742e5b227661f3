#include <gtest/gtest.h>

#include <cstdlib>
#include <string>

#include "test/sim/campaign.h"
#include "test/sim/trial.h"
#include "test/support/environment.h"

namespace colonnade::sim {
namespace {

using test::FromEnvironment;

TEST(Simulation, KeepsThePromises) {
  const CampaignResult result = sim::Run({.seeds = 50});
  EXPECT_EQ(result.failures.size(), 0) << "replay one with: make sim SEED=n";
}

TEST(Simulation, ASeedReplaysExactly) {
  for (uint64_t seed = 1; seed <= 3; ++seed) {
    const Findings first = RunTrial(seed);
    const Findings second = RunTrial(seed);
    EXPECT_EQ(first.fingerprint, second.fingerprint) << "seed " << seed;
    EXPECT_EQ(first.counters, second.counters) << "seed " << seed;
  }
}

// What `make sim` runs.
TEST(Simulation, DISABLED_Campaign) {
  if (const uint64_t seed = FromEnvironment("SEED", 0)) {
    setenv("COLONNADE_SIM_LOG", "1", 0);
    EXPECT_EQ(RunTrial(seed).violation, "");
    return;
  }
  const CampaignResult result = sim::Run({.first_seed = FromEnvironment("FIRST_SEED", 1),
                                          .seeds = FromEnvironment("SEEDS", 1000),
                                          .processes = FromEnvironment("JOBS", 1),
                                          .most_failures = FromEnvironment("FAILURES", 20)});
  for (const auto& [name, count] : result.counters) fmt::print("{:>12} {}\n", count, name);
  fmt::print("{} of {} seeds failed\n", result.failures.size(), result.seeds_run);
  EXPECT_EQ(result.failures.size(), 0);
}

}  // namespace
}  // namespace colonnade::sim
