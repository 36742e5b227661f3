#pragma once

#include <memory>

#include "sql/exec/flow/pipeline.h"
#include "sql/exec/rows/row_store.h"

// Rows that are already stored, at either end of a pipeline.
namespace colonnade::sql::exec {

// Enough that taking a morsel costs nothing beside working on it.
inline constexpr size_t kMorselRows = 16 * kBatchRows;

inline size_t CountMorsels(size_t rows) { return (rows + kMorselRows - 1) / kMorselRows; }
Batch MorselOf(const Batch& whole, size_t morsel);

// Reads a batch of any size. The charge, if any, lasts as long as the reader.
std::unique_ptr<MorselReader> ReadBatch(Batch batch, std::unique_ptr<MemoryCharge> charge = {});

std::shared_ptr<Source> MakeBatchSource(Batch batch);
// The store is sealed by the time that the source begins.
std::shared_ptr<Source> MakeStoreSource(std::shared_ptr<RowStore> store);

// The base of sinks that need all their rows before they can do anything.
class StoringSink : public Sink {
 public:
  explicit StoringSink(Environment& environment, size_t extra_row_bytes = 0)
      : store_(std::make_shared<RowStore>(environment, extra_row_bytes)) {}

  std::unique_ptr<Local> NewLocal() override;
  Result<Stages> Finalize() override;

  const std::shared_ptr<RowStore>& store() const { return store_; }

 private:
  std::shared_ptr<RowStore> store_;
};

}  // namespace colonnade::sql::exec
