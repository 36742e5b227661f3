#pragma once

#include <algorithm>
#include <cstdint>

#include "base/runtime/clock.h"

namespace colonnade::node {

// How long one step waits for a leader or a quorum: several elections' worth.
inline constexpr Duration kUsualWait = 5s;

// The time to allow for sending and syncing this much, on a slow link and a busy disk.
inline Duration TransferTime(uint64_t bytes) {
  constexpr uint64_t kBytesPerMillisecond = 4000;
  return std::chrono::milliseconds(bytes / kBytesPerMillisecond);
}

// Gives each step of a job its deadline, within a limit on the whole.
class Patience {
 public:
  explicit Patience(const Clock& clock, Instant limit = kNever) : clock_(clock), limit_(limit) {}

  Instant For(Duration wait = kUsualWait) const { return std::min(limit_, clock_.Now() + wait); }
  bool exhausted() const { return clock_.Now() >= limit_; }

 private:
  const Clock& clock_;
  Instant limit_;
};

}  // namespace colonnade::node
