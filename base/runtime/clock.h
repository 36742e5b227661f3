#pragma once

#include <chrono>
#include <cstdint>
#include <utility>

#include "base/callback.h"

namespace colonnade {

using Duration = std::chrono::nanoseconds;
using Instant = std::chrono::time_point<std::chrono::steady_clock, Duration>;
using namespace std::chrono_literals;

inline constexpr Instant kNever = Instant::max();

class Clock {
 public:
  using TimerId = uint64_t;

  virtual ~Clock() = default;

  // Never runs backwards, and means nothing to another node. Safe from any thread.
  virtual Instant Now() const = 0;
  // Microseconds since 1970. It may jump, so nothing's safety depends on it. Safe from any thread.
  virtual int64_t WallMicros() const = 0;

  // Runs the job on the event loop, not before `when`. Loop thread only; prefer Timer.
  virtual TimerId Schedule(Instant when, Job job) = 0;
  // Does nothing if the job has already run.
  virtual void Cancel(TimerId timer) = 0;
};

// A scheduled job that is cancelled when this goes away.
class Timer {
 public:
  Timer() = default;
  Timer(Clock& clock, Instant when, Job job)
      : clock_(&clock), id_(clock.Schedule(when, std::move(job))) {}
  Timer(Timer&& other) noexcept : clock_(std::exchange(other.clock_, nullptr)), id_(other.id_) {}
  Timer& operator=(Timer other) noexcept {
    std::swap(clock_, other.clock_);
    std::swap(id_, other.id_);
    return *this;
  }
  ~Timer() {
    if (clock_ != nullptr) clock_->Cancel(id_);
  }

 private:
  Clock* clock_ = nullptr;
  Clock::TimerId id_ = 0;
};

}  // namespace colonnade
