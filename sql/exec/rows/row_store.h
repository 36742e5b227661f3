#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <span>
#include <vector>

#include "base/vector/batch.h"
#include "sql/exec/rows/memory_charge.h"
#include "sql/exec/spill/stored_batch.h"
#include "sql/row_sink.h"

namespace colonnade::sql::exec {

// Flat, and keeping alive no strings but its own, so that EstimateBytes is what it holds.
Vector Compact(const Vector& vector);
Batch Compact(const Batch& batch);

Batch EmptyBatch(std::span<const Type> types);

// Rows are numbered in 32 bits wherever they are sorted or hashed together.
Status CheckRowCount(uint64_t rows);

// Rows that a query keeps for a later stage, charged to its account. Once they are too many, they
// move to the disk.
class RowStore final : public RowSink {
 public:
  // Whoever takes the rows will need so many more bytes for each.
  explicit RowStore(Environment& environment, size_t extra_row_bytes = 0)
      : environment_(environment),
        extra_row_bytes_(extra_row_bytes),
        charge_(environment.memory()),
        spiller_(environment) {}

  bool needs_order() const override { return false; }
  Status Consume(Batch batch, uint64_t order) override;
  bool IsFull() const override { return false; }
  void WhenNotFull(Job resume) override { resume(); }

  // The rest is for when all rows have come. Seal puts them in order.
  void Seal();
  // If not, all the batches are in memory.
  bool is_spilled() const { return is_spilled_; }
  StoredBatches& batches() { return batches_; }
  uint64_t rows() const { return rows_; }
  size_t bytes() const { return bytes_; }
  // Drops the batches, and what is charged for them.
  void Clear();

 private:
  Status SpillOldest();

  Environment& environment_;
  const size_t extra_row_bytes_;
  MemoryCharge charge_;
  Spiller spiller_;
  std::atomic<bool> is_spilled_ = false;
  std::atomic<uint64_t> rows_ = 0;
  std::atomic<size_t> bytes_ = 0;
  StoredBatches batches_;

  std::mutex mutex_;  // Guards the rest.
  std::vector<std::pair<uint64_t, StoredBatch>> arrivals_;
  size_t next_to_spill_ = 0;
};

}  // namespace colonnade::sql::exec
