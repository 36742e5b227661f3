#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "base/vector/key_encoding.h"
#include "sql/exec/flow/stored.h"

namespace colonnade::sql::exec {

// Sorts by the first columns, one for each of `orders`. It stores its input and deals the rows into
// partitions that fit the cache. As a source it sorts one partition for each morsel.
class PartitionedSort : public StoringSink, public Source {
 public:
  PartitionedSort(std::vector<KeyOrder> orders, Environment& environment)
      : StoringSink(environment), orders_(std::move(orders)), environment_(environment) {}

  Result<Stages> Finalize() override;
  Result<size_t> Begin() override { return partitions_; }
  Result<std::unique_ptr<MorselReader>> Open(size_t morsel, FunctionContext& functions) override;

 protected:
  // Tells how many partitions there will be: `wanted`, a power of two, or fewer.
  virtual size_t PlanPartitions(size_t wanted) = 0;
  virtual std::vector<uint32_t> PartitionsOf(const Batch& rows, size_t partitions) const = 0;
  // What the source yields for a partition, given the order of its rows.
  virtual Result<Batch> Yield(const Batch& rows, std::span<const uint32_t> order,
                              FunctionContext& functions) const = 0;

  std::span<const Vector> KeysOf(const Batch& rows) const {
    return std::span(rows.columns).first(orders_.size());
  }
  const std::vector<KeyOrder>& orders() const { return orders_; }
  Environment& environment() const { return environment_; }

 private:
  void Deal(std::span<StoredBatch> chunk, std::vector<Batch>& pieces) const;

  const std::vector<KeyOrder> orders_;
  Environment& environment_;
  size_t partitions_ = 0;
  std::vector<std::vector<Batch>> pieces_;  // By chunk of the input, then by partition.
};

}  // namespace colonnade::sql::exec
