#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "sql/exec/aggregation/call.h"
#include "sql/exec/hash/key_table.h"
#include "sql/exec/rows/memory_charge.h"

namespace colonnade::sql::exec {

// Groups that are not finished, as plain columns. Any number of them can be merged into a table.
struct PartialGroups {
  // By the hash of the keys, into a power of two of parts.
  std::vector<PartialGroups> Split(size_t partitions) const;
  size_t EstimateBytes() const;

  Batch keys;
  std::vector<aggregate::PartialStates> calls;
};

// One thread's groups. Without keys there is exactly one.
class GroupTable {
 public:
  GroupTable(const std::vector<Type>& key_types, std::span<const AggregateCall> calls,
             MemoryAccount& memory);

  void MakeRoom(size_t groups) {
    if (keys_) keys_->MakeRoom(groups);
  }
  Status Add(std::span<const Vector> keys, const Batch& input);
  Status Merge(const PartialGroups& partial);

  size_t size() const { return keys_ ? keys_->size() : 1; }
  size_t bytes() const;

  // Either of these is the last call.
  Result<PartialGroups> Export();
  Result<Batch> Finish(FunctionContext& context);  // The keys, then the calls.

 private:
  Status NumberGroups(std::span<const Vector> keys, size_t rows);
  Batch Keys() const { return keys_ ? keys_->keys() : Batch{.rows = 1}; }

  const std::span<const AggregateCall> calls_;
  MemoryAccount result_memory_;
  std::optional<KeyTable> keys_;
  std::vector<std::unique_ptr<aggregate::Accumulator>> accumulators_;
  std::vector<uint32_t> groups_;  // Of the rows in hand.
  MemoryCharge charge_;
};

}  // namespace colonnade::sql::exec
