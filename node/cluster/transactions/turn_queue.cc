#include "node/cluster/transactions/turn_queue.h"

#include <algorithm>
#include <utility>

namespace colonnade::node {

TurnQueue::Turn::Turn(TurnQueue& queue, std::vector<uint64_t> names, Executor& executor)
    : queue_(queue), names_(std::move(names)), first_(executor) {
  for (const uint64_t name : names_) queue_.lines_[name].push_back(this);
}

TurnQueue::Turn::~Turn() {
  for (const uint64_t name : names_) {
    const auto line = queue_.lines_.find(name);
    line->second.erase(std::ranges::find(line->second, this));
    if (line->second.empty()) {
      queue_.lines_.erase(line);
    } else if (const Turn* next = line->second.front(); next->IsFirst()) {
      next->first_.Set(true);
    }
  }
}

bool TurnQueue::Turn::IsFirst() const {
  return std::ranges::all_of(
      names_, [this](uint64_t name) { return queue_.lines_.at(name).front() == this; });
}

Task<Status> TurnQueue::Turn::Wait(const RequestContext& request) {
  Clock& clock = request.runtime.clock;
  const Instant deadline = request.LockDeadline();
  while (!IsFirst()) {
    CO_TRY(request.CheckMayWait(deadline));
    co_await first_.WaitUntil(clock, std::min(deadline, clock.Now() + kStopCheckInterval));
  }
  co_return Ok();
}

bool TurnQueue::IsAnyTaken(std::span<const uint64_t> names) const {
  return std::ranges::any_of(names, [this](uint64_t name) { return lines_.contains(name); });
}

}  // namespace colonnade::node
