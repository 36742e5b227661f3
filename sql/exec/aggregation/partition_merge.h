#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "sql/exec/aggregation/large_call.h"
#include "sql/exec/aggregation/spilled_groups.h"

namespace colonnade::sql::exec {

// Merges the partial groups of one partition into tables that fit in memory. If they outgrow one,
// they are dealt again by other bits of the hash, down to a single group if need be.
class PartitionMerge {
 public:
  struct Merged {
    std::unique_ptr<GroupTable> table;
    // The results of the calls that were left out of the table, whose one group was too large.
    std::vector<std::optional<Value>> large_results;
  };

  PartitionMerge(const GroupStreams& streams, GroupPartition partition, size_t expected_groups,
                 Environment& environment);

  bool done() const { return table_ == nullptr && !scatter_ && waiting_.empty(); }
  // A bounded part of the work. Some give a table.
  Result<Merged> Step(FunctionContext& functions);

 private:
  void Rewind();
  void NewTable();
  // Null at the end of the spilled rows. Else the block belongs to `stream_`.
  const StoredBatch* NextBlock();
  bool IsLarge(size_t call) const;
  Result<bool> MergeSome();
  void MakeSmaller();
  Status SplitSome();
  Result<bool> FinishLargeCalls(FunctionContext& functions);

  const GroupStreams& streams_;
  Environment& environment_;
  size_t expected_groups_;
  std::vector<GroupPartition> waiting_;
  GroupPartition partition_;
  size_t stream_ = 0;
  size_t next_block_ = 0;
  size_t next_held_ = 0;

  std::unique_ptr<GroupTable> table_;
  std::optional<GroupScatter> scatter_;  // While the partition is dealt again.
  bool is_one_large_group_ = false;
  std::vector<std::optional<Value>> large_results_;
  std::optional<LargeCall> large_call_;
};

}  // namespace colonnade::sql::exec
