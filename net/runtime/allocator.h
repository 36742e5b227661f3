#pragma once

#include <cstddef>
#include <string_view>

#include "base/callback.h"
#include "base/runtime/clock.h"

// Touching fresh pages costs more than most queries do, so the process keeps freed memory for a
// while, and asks for huge pages. Builds with a sanitizer have no mimalloc, and do neither.
namespace colonnade::net {

inline constexpr Duration kKeepFreedMemory = 10s;
inline constexpr Duration kSweepInterval = 30s;

// Call it once, before the threads that do the work begin.
void TuneAllocator(size_t memory_limit);

// Gives the calling thread's freed memory back, which mimalloc does not do while a thread sleeps.
void ReleaseFreedMemory();

// For a thread that never sleeps for long, and would otherwise keep the most that it ever used.
void SweepIfDue(Instant now);

// For a thread that has just done some work. Now and then it looks at the resident size: near the
// limit freed memory is kept only briefly, and beyond it not at all.
void KeepWithinLimit();

// For a thread that is about to take so much. If that would pass the limit, all threads give their
// freed memory back.
void MakeRoomFor(size_t bytes);

// While it lives, `ask` is called on any thread that needs room. It should have the owner's threads
// call ReleaseFreedMemory, as none can do that for another.
class RoomRequests {
 public:
  explicit RoomRequests(Job ask);
  RoomRequests(const RoomRequests&) = delete;
  RoomRequests& operator=(const RoomRequests&) = delete;
  ~RoomRequests();

 private:
  Job ask_;
};

// What really serves `malloc` and `new`: "mimalloc" or "system".
std::string_view AllocatorName();

}  // namespace colonnade::net
