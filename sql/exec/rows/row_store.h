#pragma once

#include <cstdint>
#include <mutex>
#include <span>
#include <vector>

#include "base/vector/batch.h"
#include "sql/exec/rows/memory_charge.h"
#include "sql/row_sink.h"

namespace colonnade::sql::exec {

// Flat, and keeping alive no strings but its own, so that EstimateBytes is what it holds.
Vector Compact(const Vector& vector);
Batch Compact(const Batch& batch);

Batch EmptyBatch(std::span<const Type> types);

// Rows are numbered in 32 bits wherever they are sorted or hashed together.
Status CheckRowCount(uint64_t rows);

// Rows that a query keeps for a later stage, charged to its account.
class RowStore final : public RowSink {
 public:
  explicit RowStore(MemoryAccount& account) : charge_(account) {}

  bool needs_order() const override { return false; }
  Status Consume(Batch batch, uint64_t order) override;
  bool IsFull() const override { return false; }
  void WhenNotFull(Job resume) override { resume(); }

  // The rest is for when all rows have come. Seal puts them in order.
  void Seal();
  std::vector<Batch>& batches() { return batches_; }
  uint64_t rows() const { return rows_; }
  size_t bytes() const { return bytes_; }
  // Runs of whole batches with about this many rows each.
  std::vector<std::span<Batch>> Chunks(size_t chunk_rows);

 private:
  MemoryCharge charge_;
  std::mutex mutex_;
  std::vector<std::pair<uint64_t, Batch>> arrivals_;
  std::vector<Batch> batches_;
  uint64_t rows_ = 0;
  size_t bytes_ = 0;
};

}  // namespace colonnade::sql::exec
