#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "base/vector/batch.h"
#include "sql/exec/flow/stage.h"

namespace colonnade::sql::exec {

class SpillFile;

// Rows that are kept for later: in memory, or as a block of a spill file. Copies share them.
class StoredBatch {
 public:
  StoredBatch() = default;
  StoredBatch(Batch batch, size_t bytes)
      : rows_(batch.rows), bytes_(bytes), batch_(std::move(batch)) {}

  size_t rows() const { return rows_; }
  size_t bytes() const { return bytes_; }  // In memory.
  bool is_spilled() const { return file_ != nullptr; }

  Result<Batch> Load() const;
  Batch& in_memory() {
    CHECK(!is_spilled());
    return batch_;
  }

 private:
  friend class SpillFile;

  size_t rows_ = 0;
  size_t bytes_ = 0;
  Batch batch_;
  std::shared_ptr<const SpillFile> file_;
  uint64_t offset_ = 0;
  size_t size_ = 0;
};

using StoredBatches = std::vector<StoredBatch>;

size_t RowsIn(std::span<const StoredBatch> batches);
size_t BytesIn(std::span<const StoredBatch> batches);
// Appends slices of kBatchRows rows at most, which stay in memory.
void AppendInBlocks(const Batch& batch, StoredBatches& blocks);
// As one flat batch. There is at least one.
Result<Batch> LoadTogether(std::span<const StoredBatch> batches);
// The same, and leaves them empty.
Result<Batch> TakeTogether(std::span<StoredBatch> batches);
// Cuts them into runs, each of which ends once it has so many rows or bytes.
std::vector<std::span<StoredBatch>> ChunksOf(std::span<StoredBatch> batches, size_t rows,
                                             size_t bytes);

// Writes batches to one file, which is made for the first and goes with the last. Safe from any
// thread but the event loop.
class Spiller {
 public:
  explicit Spiller(Environment& environment) : environment_(environment) {}

  Result<StoredBatch> Write(const Batch& batch);
  // Appends it as blocks of about this size, and of kBatchRows rows at most.
  Status WriteBlocks(const Batch& batch, size_t block_bytes, StoredBatches& blocks);
  // Later batches go to another file.
  void LetGo();

 private:
  Environment& environment_;
  std::mutex mutex_;
  std::shared_ptr<SpillFile> file_;
};

}  // namespace colonnade::sql::exec
