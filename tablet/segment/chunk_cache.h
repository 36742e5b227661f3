#pragma once

#include <cstddef>
#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <utility>

namespace colonnade::tablet {

// Keeps the most recently used column chunks, Bloom filters and index pages of all segments,
// verified and still encoded. It outlives the segments that use it. Safe from any thread.
class ChunkCache {
 public:
  explicit ChunkCache(size_t capacity_bytes) : capacity_bytes_(capacity_bytes) {}

  size_t used_bytes() const;
  void SetCapacity(size_t bytes);

 private:
  friend class Segment;
  using Key = std::pair<uint64_t, uint64_t>;  // A segment's number, and an offset within it.
  struct Entry {
    Key key;
    std::shared_ptr<const void> content;
    size_t bytes = 0;
  };

  uint64_t NewSegmentNumber();
  std::shared_ptr<const void> Find(Key key);
  void Insert(Key key, std::shared_ptr<const void> content, size_t bytes);
  void Forget(uint64_t segment);
  void Erase(std::list<Entry>::iterator entry);

  mutable std::mutex mutex_;  // Guards all below.
  size_t capacity_bytes_;
  uint64_t next_segment_ = 0;
  size_t used_bytes_ = 0;
  std::list<Entry> by_use_;  // The latest first.
  std::map<Key, std::list<Entry>::iterator> by_key_;
};

}  // namespace colonnade::tablet
