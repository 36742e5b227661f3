#include "tablet/segment/chunk_cache.h"

#include <iterator>

namespace colonnade::tablet {

size_t ChunkCache::used_bytes() const {
  const std::lock_guard lock(mutex_);
  return used_bytes_;
}

void ChunkCache::SetCapacity(size_t bytes) {
  const std::lock_guard lock(mutex_);
  capacity_bytes_ = bytes;
  while (used_bytes_ > capacity_bytes_) Erase(std::prev(by_use_.end()));
}

uint64_t ChunkCache::NewSegmentNumber() {
  const std::lock_guard lock(mutex_);
  return next_segment_++;
}

std::shared_ptr<const void> ChunkCache::Find(Key key) {
  const std::lock_guard lock(mutex_);
  const auto found = by_key_.find(key);
  if (found == by_key_.end()) return nullptr;
  by_use_.splice(by_use_.begin(), by_use_, found->second);
  return found->second->content;
}

void ChunkCache::Insert(Key key, std::shared_ptr<const void> content, size_t bytes) {
  constexpr size_t kEntryOverhead = 256;
  bytes += kEntryOverhead;
  const std::lock_guard lock(mutex_);
  if (bytes > capacity_bytes_ || by_key_.contains(key)) return;
  while (used_bytes_ + bytes > capacity_bytes_) Erase(std::prev(by_use_.end()));
  by_use_.push_front({key, std::move(content), bytes});
  by_key_[key] = by_use_.begin();
  used_bytes_ += bytes;
}

void ChunkCache::Forget(uint64_t segment) {
  const std::lock_guard lock(mutex_);
  auto next = by_key_.lower_bound({segment, 0});
  while (next != by_key_.end() && next->first.first == segment) Erase((next++)->second);
}

void ChunkCache::Erase(std::list<Entry>::iterator entry) {
  used_bytes_ -= entry->bytes;
  by_key_.erase(entry->key);
  by_use_.erase(entry);
}

}  // namespace colonnade::tablet
