#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace colonnade::sim {

struct Campaign {
  uint64_t first_seed = 1;
  uint64_t seeds = 1;
  uint64_t processes = 1;
  uint64_t most_failures = 20;  // It stops early at this many.
};

struct CampaignResult {
  uint64_t seeds_run = 0;
  std::map<uint64_t, std::string> failures;  // By seed.
  std::map<std::string, uint64_t> counters;
};

// Runs each seed in a process of its own, so that a crash or an endless loop is one more failure.
// Failures are printed as they come.
CampaignResult Run(const Campaign& campaign);

}  // namespace colonnade::sim
