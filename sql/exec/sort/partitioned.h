#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "base/vector/key_encoding.h"
#include "sql/exec/flow/stored.h"
#include "sql/exec/sort/external_sort.h"

namespace colonnade::sql::exec {

// Sorts by the first columns, one for each of `orders`. It stores its input and deals the rows into
// partitions that fit the cache. As a source it sorts one partition for each morsel. If the rows or
// one partition of them are too many for memory, all are sorted on disk and make one morsel.
class PartitionedSort : public StoringSink, public Source {
 public:
  // Yield needs so many bytes for each row, besides copies of it.
  PartitionedSort(std::vector<KeyOrder> orders, size_t yield_row_bytes, Environment& environment);

  Result<Stages> Finalize() override;
  Result<size_t> Begin() override { return external_ != nullptr ? 1 : partitions_; }
  Result<std::unique_ptr<MorselReader>> Open(size_t morsel, FunctionContext& functions) override;

 protected:
  // Tells how many partitions there will be: `wanted`, a power of two, or fewer.
  virtual size_t PlanPartitions(size_t wanted) = 0;
  virtual std::vector<uint32_t> PartitionsOf(const Batch& rows, size_t partitions) const = 0;
  // What the source yields for a partition, given the order of its rows.
  virtual Result<std::unique_ptr<MorselReader>> Yield(const Batch& rows,
                                                      std::span<const uint32_t> order,
                                                      std::unique_ptr<MemoryCharge> charge,
                                                      FunctionContext& functions) const = 0;
  // What it yields for all the rows, as they come from the disk in order.
  virtual std::unique_ptr<MorselReader> YieldSorted(std::unique_ptr<MorselReader> sorted,
                                                    FunctionContext& functions) const = 0;

  std::span<const Vector> KeysOf(const Batch& rows) const {
    return std::span(rows.columns).first(orders_.size());
  }
  const std::vector<KeyOrder>& orders() const { return orders_; }
  Environment& environment() const { return environment_; }

 private:
  Status Deal(std::span<StoredBatch> chunk, std::vector<Batch>& pieces) const;
  size_t BytesToSort(size_t rows) const;
  Stages CheckThatPartitionsFit();
  Stages SortOnDisk(StoredBatches rows);

  const std::vector<KeyOrder> orders_;
  const size_t yield_row_bytes_;
  Environment& environment_;
  size_t partitions_ = 0;
  std::vector<std::vector<Batch>> pieces_;  // By chunk of the input, then by partition.
  std::unique_ptr<ExternalSort> external_;
};

}  // namespace colonnade::sql::exec
