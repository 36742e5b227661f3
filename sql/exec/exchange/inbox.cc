#include "sql/exec/exchange/inbox.h"

#include <algorithm>

namespace colonnade::sql::exec {

void Inbox::Open(Buffer filters) {
  {
    const std::lock_guard lock(mutex_);
    if (state_ != State::kSilent) return;
    state_ = State::kOpen;
    filters_ = std::move(filters);
  }
  changed_();
}

void Inbox::Close() {
  std::unique_lock lock(mutex_);
  if (std::exchange(state_, State::kClosed) == State::kClosed) return;
  filters_ = {};
  for (Queue& queue : queues_) queue = {};
  memory_.Release(memory_.used());
  Resume(std::move(lock));
  changed_();
}

Inbox::Taken Inbox::Take(size_t sender) {
  std::unique_lock lock(mutex_);
  if (state_ == State::kClosed) return {};
  const size_t choices = sender == kAnySender ? queues_.size() : 1;
  bool ended = true;
  for (size_t tried = 0; tried < choices; ++tried) {
    Queue& queue = queues_[sender == kAnySender ? turn_++ % choices : sender];
    ended = ended && queue.ended;
    if (queue.pages.empty()) continue;
    Taken taken{std::move(queue.pages.front())};
    queue.pages.pop_front();
    const bool was_full = queue.bytes >= window_bytes_;
    for (const Page& piece : taken.pieces) {
      queue.bytes -= piece.size;
      memory_.Release(piece.size);
    }
    const bool made_room = was_full && queue.bytes < window_bytes_;
    lock.unlock();
    if (made_room) changed_();
    return taken;
  }
  return {.ended = ended};
}

bool Inbox::IsStarvedLocked(size_t sender) const {
  if (state_ == State::kClosed) return false;
  const std::span<const Queue> queues =
      sender == kAnySender ? std::span(queues_) : std::span(queues_).subspan(sender, 1);
  return std::ranges::all_of(queues, [](const Queue& queue) { return queue.pages.empty(); }) &&
         !std::ranges::all_of(queues, &Queue::ended);
}

bool Inbox::IsStarved(size_t sender) const {
  const std::lock_guard lock(mutex_);
  return IsStarvedLocked(sender);
}

void Inbox::WhenFed(size_t sender, Job resume) {
  if (const std::lock_guard lock(mutex_); IsStarvedLocked(sender)) {
    return waiting_.push_back(std::move(resume));
  }
  resume();
}

Inbox::State Inbox::state() const {
  const std::lock_guard lock(mutex_);
  return state_;
}

bool Inbox::is_awaited() const {
  const std::lock_guard lock(mutex_);
  return !waiting_.empty();
}

Buffer Inbox::filters() const {
  const std::lock_guard lock(mutex_);
  return filters_;
}

bool Inbox::HasRoom(size_t sender) const {
  const std::lock_guard lock(mutex_);
  return queues_[sender].bytes < window_bytes_;
}

void Inbox::Deliver(size_t sender, std::vector<Page> pages, bool is_last) {
  std::unique_lock lock(mutex_);
  if (state_ == State::kClosed) return;
  Queue& queue = queues_[sender];
  for (Page& page : pages) {
    memory_.ReserveAnyway(page.size);
    if (queue.arriving.emplace_back(std::move(page)).continues) continue;
    for (const Page& piece : queue.arriving) queue.bytes += piece.size;
    queue.pages.push_back(std::exchange(queue.arriving, {}));
  }
  queue.ended = is_last;
  Resume(std::move(lock));
}

void Inbox::Resume(std::unique_lock<std::mutex> lock) {
  const std::vector<Job> waiting = std::exchange(waiting_, {});
  lock.unlock();
  for (const Job& resume : waiting) resume();
}

std::vector<Job> Inbox::TakeWaiting() {
  const std::lock_guard lock(mutex_);
  state_ = State::kClosed;
  memory_.Release(memory_.used());
  return std::exchange(waiting_, {});
}

}  // namespace colonnade::sql::exec
