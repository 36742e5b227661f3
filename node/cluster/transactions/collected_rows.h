#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "base/memory_account.h"
#include "sql/row_sink.h"

namespace colonnade::node {

// Keeps the rows of a query in order, as far as memory allows.
class CollectedRows final : public sql::RowSink {
 public:
  explicit CollectedRows(MemoryAccount& memory) : memory_(MemoryAccount::kUnlimited, &memory) {}

  bool needs_order() const override { return true; }
  Status Consume(Batch batch, uint64_t) override {
    TRY(memory_.Reserve(batch.EstimateBytes()));
    if (batch.rows > 0) pieces_.push_back(std::move(batch));
    return Ok();
  }
  bool IsFull() const override { return false; }
  void WhenNotFull(Job resume) override { resume(); }

  // Without columns, if there are no rows. They stay charged while this lives.
  Batch Take() { return pieces_.empty() ? Batch() : Concatenate(std::exchange(pieces_, {})); }

 private:
  MemoryAccount memory_;
  std::vector<Batch> pieces_;
};

}  // namespace colonnade::node
