#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <type_traits>
#include <utility>

#include "base/memory_account.h"
#include "base/result.h"

namespace colonnade {

// Bounds work that runs in one go on one thread, such as binding a statement or calling a function.
// The work reports through the static calls, which reach the meter that is running on their thread
// and do nothing without one. What it still holds at its end stays charged while the meter lives.
//
// A meter that has stopped its work stays stopped, and Run then gives the reason in place of the
// work's result. So work may simply return early once MustStop.
class WorkMeter {
 public:
  static constexpr int64_t kBriefSteps = 1 << 20;  // A few milliseconds.

  // `cancelled` is read only during a run.
  explicit WorkMeter(MemoryAccount& memory, const std::atomic<bool>* cancelled = nullptr)
      : memory_(memory), cancelled_(cancelled) {}
  WorkMeter(const WorkMeter&) = delete;
  WorkMeter& operator=(const WorkMeter&) = delete;
  ~WorkMeter() { memory_.Release(charged_); }

  // The work returns a Status or a Result.
  template <typename Work>
  std::invoke_result_t<Work&> Run(Work&& work) {
    WorkMeter* const outer = Enter();
    auto result = work();
    TRY(Leave(outer));
    return result;
  }

  // For the event loop. Empty, with the meter as new, if the work proved too long or was stopped.
  template <typename Work>
  std::optional<std::invoke_result_t<Work&>> RunIfBrief(Work&& work) {
    steps_left_ = kBriefSteps;
    auto result = Run(work);
    steps_left_ = kEndless;
    if (stop_.ok()) return result;
    Reset();
    return std::nullopt;
  }

  // Memory that the work has taken or given back. It is charged at the next check.
  static void Hold(size_t bytes);
  static void Drop(size_t bytes);

  // Fails with kOutOfMemory or kQueryCanceled. A step is about the work of handling one byte.
  static Status Check(size_t steps = 0);
  static bool MustStop(size_t steps = 0);
  // The same, and keeps so many bytes of working space charged until the run ends.
  static Status CheckRoom(size_t bytes);

 private:
  static constexpr int64_t kEndless = INT64_MAX;

  WorkMeter* Enter();
  Status Leave(WorkMeter* outer);
  void Reset();
  size_t Needed() const;
  void Charge();

  MemoryAccount& memory_;
  const std::atomic<bool>* cancelled_;
  int64_t held_ = 0;  // Below zero if it has freed what others made.
  size_t room_ = 0;
  size_t charged_ = 0;
  int64_t steps_left_ = kEndless;
  Status stop_;
};

}  // namespace colonnade
