#pragma once

#include <cstddef>
#include <deque>
#include <span>
#include <vector>

#include "sql/exec/aggregation/group_table.h"
#include "sql/exec/spill/scatter.h"

namespace colonnade::sql::exec {

// Partial groups as streams of plain rows that begin with the keys. The first stream has every
// group with the states of the calls, as they also travel between nodes. A call whose state is its
// rows has a stream of its own instead.
class GroupStreams {
 public:
  static constexpr size_t kStates = 0;

  GroupStreams(std::vector<Type> key_types, std::span<const AggregateCall> calls);

  const std::vector<Type>& key_types() const { return key_types_; }
  std::span<const AggregateCall> calls() const { return calls_; }
  size_t size() const { return streams_; }
  size_t StreamOf(size_t call) const { return places_[call].stream; }

  Batch RowsOf(const PartialGroups& partial, size_t stream) const;
  PartialGroups GroupsOf(const Batch& rows, size_t stream) const;

 private:
  struct Place {
    size_t stream = kStates;
    size_t first_column = 0;
    size_t columns = 0;
  };

  const std::vector<Type> key_types_;
  const std::span<const AggregateCall> calls_;
  std::vector<Place> places_;  // Of each call.
  size_t streams_ = 1;
};

// The partial groups whose keys have some bits of their hash in common, from the oldest.
struct GroupPartition {
  std::vector<StoredBatches> spilled;  // By stream, or none.
  std::vector<PartialGroups> held;
  int level = 0;
};

// Deals partial groups into partitions on disk. Add is safe from any thread.
class GroupScatter {
 public:
  static constexpr size_t kPartitions = 64;

  GroupScatter(const GroupStreams& streams, int level, Environment& environment);

  Status Add(const PartialGroups& partial);
  Status Add(const Batch& rows, size_t stream) { return scatters_[stream].Add(rows); }
  Result<std::vector<GroupPartition>> Finish();

 private:
  const GroupStreams& streams_;
  const int level_;
  std::deque<Scatter> scatters_;
};

}  // namespace colonnade::sql::exec
