#pragma once

#include <memory>
#include <vector>

#include "sql/exec/sort/partitioned.h"
#include "sql/exec/window/functions.h"

namespace colonnade::sql::exec {

// Computes a window. It deals rows by the hash of the partition keys, so that each morsel has whole
// partitions. It yields the columns at `outputs`, and then one for each call.
class WindowSort final : public PartitionedSort {
 public:
  WindowSort(std::vector<KeyOrder> orders, WindowSpec spec, Environment& environment);

 private:
  class SortedReader;

  size_t PlanPartitions(size_t wanted) override { return spec_.partition_keys == 0 ? 1 : wanted; }
  std::vector<uint32_t> PartitionsOf(const Batch& rows, size_t partitions) const override;
  Result<std::unique_ptr<MorselReader>> Yield(const Batch& unsorted,
                                              std::span<const uint32_t> order,
                                              std::unique_ptr<MemoryCharge> charge,
                                              FunctionContext& functions) const override;
  std::unique_ptr<MorselReader> YieldSorted(std::unique_ptr<MorselReader> sorted,
                                            FunctionContext& functions) const override;
  // For whole partitions in order.
  Result<std::unique_ptr<MorselReader>> Compute(Batch sorted, std::unique_ptr<MemoryCharge> charge,
                                                FunctionContext& functions) const;

  const WindowSpec spec_;
};

}  // namespace colonnade::sql::exec
