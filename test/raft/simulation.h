#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace colonnade::raft {

// How often each rare path was reached.
using Counters = std::map<std::string_view, uint64_t>;

struct Verdict {
  std::string violation;  // Empty if every promise was kept.
  uint64_t fingerprint = 0;
};

// Runs one group of up to seven cores through some hundreds of writes and reads, under faults that
// the seed chooses. Then it ends the faults, and requires that every member catches up and serves.
Verdict Simulate(uint64_t seed, Counters& counters);

}  // namespace colonnade::raft
