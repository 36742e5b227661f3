#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sql/exec/sort/partitioned.h"

namespace colonnade::sql::exec {

// ORDER BY. Its partitions are ranges of the key, found from a sample. It yields the columns at
// `outputs`. If only the `top` rows are needed, each worker drops those that cannot be among them.
class Sorter final : public PartitionedSort {
 public:
  Sorter(std::vector<KeyOrder> orders, std::vector<size_t> outputs, std::optional<uint64_t> top,
         Environment& environment)
      : PartitionedSort(std::move(orders), 0, environment),
        outputs_(std::move(outputs)),
        top_(top) {}

  std::unique_ptr<Local> NewLocal() override;

 private:
  class TopRows;

  size_t PlanPartitions(size_t wanted) override;
  std::vector<uint32_t> PartitionsOf(const Batch& rows, size_t partitions) const override;
  Result<std::unique_ptr<MorselReader>> Yield(const Batch& rows, std::span<const uint32_t> order,
                                              std::unique_ptr<MemoryCharge> charge,
                                              FunctionContext& functions) const override;
  std::unique_ptr<MorselReader> YieldSorted(std::unique_ptr<MorselReader> sorted,
                                            FunctionContext& functions) const override;

  const std::vector<size_t> outputs_;
  const std::optional<uint64_t> top_;
  std::vector<std::string> splitters_;  // The first encoded key of each partition but the first.
};

}  // namespace colonnade::sql::exec
