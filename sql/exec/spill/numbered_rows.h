#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "sql/exec/spill/stored_batch.h"

namespace colonnade::sql::exec {

// Rows on disk that are found by their position. For one thread at a time.
class NumberedRows {
 public:
  // Keeps the block that it last read.
  class Cursor {
   public:
    explicit Cursor(const NumberedRows& rows) : rows_(rows) {}

    // Gives the row's place in block().
    Result<size_t> Seek(uint32_t position);
    const Batch& block() const { return block_; }

   private:
    const NumberedRows& rows_;
    Batch block_;
    uint32_t first_ = 0;
  };

  explicit NumberedRows(Environment& environment)
      : environment_(environment), spiller_(environment) {}

  Status Append(const Batch& batch);
  Status Flush();  // After the last Append, and before the rest.

  uint32_t size() const { return starts_.back(); }
  size_t blocks() const { return blocks_.size(); }
  uint32_t StartOf(size_t block) const { return starts_[block]; }
  size_t BlockOf(uint32_t position) const;
  Result<Batch> Load(size_t block) const;
  Result<Vector> Gather(size_t column, Type type, std::span<const uint32_t> positions) const;

 private:
  Environment& environment_;
  Spiller spiller_;
  StoredBatches blocks_;
  std::vector<uint32_t> starts_ = {0};  // And the end of the last.
  std::vector<Batch> pending_;
  size_t pending_bytes_ = 0;
};

}  // namespace colonnade::sql::exec
