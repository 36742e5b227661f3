#include "base/memory_account.h"

#include <algorithm>

namespace colonnade {
namespace {

Error OverLimit(size_t limit, const std::string& owner) {
  if (owner.empty()) {
    return Error(sqlstate::kOutOfMemory, "out of memory: the limit is {} MiB", limit >> 20)
        .WithHint("raise --memory-limit, or ask for less at once");
  }
  return Error(sqlstate::kOutOfMemory, "out of memory: the limit of {} is {} MiB", owner,
               limit >> 20)
      .WithHint("raise its memory_limit, or ask for less at once");
}

}  // namespace

MemoryAccount::MemoryAccount(size_t limit, MemoryAccount* parent) : limit_(limit) {
  if (parent != nullptr) above_.push_back(parent);
}

void MemoryAccount::Watch(size_t step, Job watcher) {
  watched_step_ = step;
  watcher_ = std::move(watcher);
}

Status MemoryAccount::Reserve(size_t bytes) {
  const size_t most = limit();
  size_t before = used();
  do {
    if (bytes > most - std::min(before, most)) return OverLimit(most, owner_);
  } while (!used_.compare_exchange_weak(before, before + bytes, std::memory_order_relaxed));
  for (size_t charged = 0; charged < above_.size(); ++charged) {
    Status reserved = above_[charged]->Reserve(bytes);
    if (reserved.ok()) continue;
    while (charged > 0) above_[--charged]->Release(bytes);
    used_.fetch_sub(bytes, std::memory_order_relaxed);
    return reserved;
  }
  NoteChange(before, before + bytes);
  return Ok();
}

void MemoryAccount::ReserveAnyway(size_t bytes) {
  const size_t before = used_.fetch_add(bytes, std::memory_order_relaxed);
  for (MemoryAccount* account : above_) account->ReserveAnyway(bytes);
  NoteChange(before, before + bytes);
}

void MemoryAccount::Release(size_t bytes) {
  if (bytes == 0) return;
  const size_t before = used_.fetch_sub(bytes, std::memory_order_relaxed);
  CHECK(before >= bytes);
  for (MemoryAccount* account : above_) account->Release(bytes);
  NoteChange(before, before - bytes);
}

void MemoryAccount::NoteChange(size_t before, size_t after) {
  size_t highest = peak();
  while (after > highest && !peak_.compare_exchange_weak(highest, after)) {
  }
  if (watcher_ && before / watched_step_ != after / watched_step_) watcher_();
}

size_t MemoryAccount::Spare() const {
  const size_t most = std::min(share_.load(std::memory_order_relaxed), limit() / 3 * 2);
  size_t spare = most - std::min(used(), most);
  for (const MemoryAccount* account : above_) spare = std::min(spare, account->Spare());
  return spare;
}

size_t MemoryAccount::LeastLimit() const {
  size_t least = limit();
  for (const MemoryAccount* account : above_) least = std::min(least, account->LeastLimit());
  return least;
}

}  // namespace colonnade
