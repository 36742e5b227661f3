#include "sql/exec/rows/row_store.h"

#include <algorithm>
#include <limits>
#include <numeric>

namespace colonnade::sql::exec {

Vector Compact(const Vector& vector) {
  Vector flat = vector.Flatten();
  if (flat.heap() == nullptr) return flat;
  const size_t rows = flat.size();
  Vector own = Vector::Flat(flat.type(), rows, Buffer::Allocate(rows * sizeof(StringRef)),
                            flat.null_buffer());
  const auto* from = flat.values<StringRef>();
  auto* to = own.mutable_values<StringRef>();
  for (size_t row = 0; row < rows; ++row) {
    to[row] = from[row].is_inline() ? from[row] : own.mutable_heap().Add(from[row].view());
  }
  return own;
}

Batch Compact(const Batch& batch) {
  Batch compact{.rows = batch.rows};
  compact.columns.reserve(batch.columns.size());
  for (const Vector& column : batch.columns) compact.columns.push_back(Compact(column));
  return compact;
}

Batch EmptyBatch(std::span<const Type> types) {
  Batch batch;
  for (const Type type : types) batch.columns.push_back(Vector::Allocate(type, 0));
  return batch;
}

Status CheckRowCount(uint64_t rows) {
  constexpr uint64_t kMaxRows = std::numeric_limits<int32_t>::max();
  if (rows <= kMaxRows) return Ok();
  return Error(sqlstate::kLimitExceeded, "cannot sort or hash more than {} rows together",
               kMaxRows);
}

Status RowStore::Consume(Batch batch, uint64_t order) {
  const size_t overhead = sizeof(Batch) + batch.columns.size() * 2 * sizeof(Vector);
  const size_t bytes = batch.EstimateBytes() + overhead;
  TRY(charge_.Grow(bytes));
  batch = Compact(batch);
  const std::lock_guard lock(mutex_);
  rows_ += batch.rows;
  bytes_ += bytes;
  arrivals_.emplace_back(order, std::move(batch));
  return Ok();
}

void RowStore::Seal() {
  std::ranges::stable_sort(arrivals_, {}, [](const auto& arrival) { return arrival.first; });
  for (auto& [order, batch] : arrivals_) batches_.push_back(std::move(batch));
  arrivals_.clear();
}

std::vector<std::span<Batch>> RowStore::Chunks(size_t chunk_rows) {
  std::vector<std::span<Batch>> chunks;
  size_t first = 0;
  size_t rows = 0;
  for (size_t i = 0; i < batches_.size(); ++i) {
    rows += batches_[i].rows;
    if (rows < chunk_rows && i + 1 < batches_.size()) continue;
    chunks.push_back(std::span(batches_).subspan(first, i + 1 - first));
    first = i + 1;
    rows = 0;
  }
  return chunks;
}

}  // namespace colonnade::sql::exec
