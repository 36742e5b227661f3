#pragma once

#include <cstdint>
#include <optional>
#include <queue>
#include <vector>

#include "base/callback.h"
#include "base/runtime/clock.h"

namespace colonnade::sim {

class Host;

// What is to happen, by time and then in the order added.
class EventQueue {
 public:
  using Id = uint64_t;
  // Who would run the job, which decides what holds it up.
  enum class Thread : uint8_t { kLoop, kCompute, kDisk };

  struct Event {
    Host* host = nullptr;  // Null for one that outlives every process.
    Thread thread = Thread::kLoop;
    Job job;
  };

  Id Add(Duration when, Event event);
  void Cancel(Id id);
  void CancelAllOf(const Host* host);

  // The time of the first event, which the three calls below are about. Empty if there is none.
  std::optional<Duration> NextTime();
  const Event& Peek() const { return slots_[heap_.top().slot].event; }
  void Postpone(Duration until);
  Event Take();

 private:
  struct Slot {
    uint32_t generation = 1;
    Event event;
  };
  struct Entry {
    Duration when;
    uint64_t order;
    uint32_t slot;
    uint32_t generation;
    auto operator<=>(const Entry&) const = default;
  };

  Event Release(uint32_t slot);

  std::vector<Slot> slots_;
  std::vector<uint32_t> free_slots_;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> heap_;
  uint64_t next_order_ = 0;
};

}  // namespace colonnade::sim
