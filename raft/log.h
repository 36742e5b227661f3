#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <vector>

#include "raft/types.h"

namespace colonnade::raft {

// Where the entries that have left memory are read from.
class Archive {
 public:
  virtual ~Archive() = default;
  // Some entries from `first` on, within `last` and about `max_bytes`; none if they are damaged.
  virtual std::vector<Entry> Read(Index first, Index last, size_t max_bytes) = 0;
};

// The log as the core sees it: the term of every entry after the base, the configurations that may
// still matter, and the newest entries themselves.
class Log {
 public:
  // An empty log that follows `base`, where `configuration` is in force.
  explicit Log(LogPosition base = {},
               ConfigurationPtr configuration = std::make_shared<Configuration>());

  LogPosition base() const { return base_; }
  LogPosition last() const { return {runs_.back().term, last_index_}; }
  // The index is in [base, last].
  LogPosition PositionAt(Index index) const;
  bool Contains(LogPosition position) const;
  // The last entry with neither a greater index nor a greater term than `bound`, or else the base.
  LogPosition LastWithin(LogPosition bound) const;

  const ConfigurationPtr& configuration() const { return configurations_.back().configuration; }
  Index configuration_index() const { return configurations_.back().index; }

  Index first_cached() const { return last_index_ + 1 - cache_.size(); }
  // These take an index whose successors are all cached.
  size_t BytesAfter(Index index) const;
  std::vector<Entry> EntriesAfter(Index index, Index last, size_t max_bytes = SIZE_MAX) const;

  void Append(Entry entry);
  void TruncateAfter(Index index);
  // Frees entries up to `index`, which are committed, until at most `keep_bytes` are cached.
  void Evict(Index index, size_t keep_bytes);
  // Makes the committed entry at `index` the base.
  void Compact(Index index);

 private:
  struct Cached {
    Entry entry;
    uint64_t bytes_before;  // A running total.
  };
  struct Change {
    Index index;
    ConfigurationPtr configuration;
  };

  LogPosition base_;
  Index last_index_;
  std::vector<LogPosition> runs_;  // Where each term begins. The first covers the base.
  std::vector<Change> configurations_;
  std::deque<Cached> cache_;
  uint64_t total_bytes_ = 0;
};

}  // namespace colonnade::raft
