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
  const size_t overhead = sizeof(StoredBatch) + batch.columns.size() * 2 * sizeof(Vector);
  const size_t bytes = batch.EstimateBytes() + overhead;
  const size_t needed = (bytes_ += bytes) + (rows_ += batch.rows) * extra_row_bytes_;
  bool stays = !is_spilled_ && !environment_.ShouldSpill(needed);
  if (stays) {
    const Status charged = charge_.Grow(bytes);
    if (!environment_.can_spill()) TRY(charged);
    stays = charged.ok();
  }
  if (!stays) is_spilled_ = true;
  StoredBatch stored = stays ? StoredBatch(Compact(batch), bytes) : TRY(spiller_.Write(batch));
  {
    const std::lock_guard lock(mutex_);
    arrivals_.emplace_back(order, std::move(stored));
  }
  // The earlier rows follow a few at a time, so that no step is long.
  constexpr int kSpilledWithEach = 8;
  for (int i = 0; !stays && i < kSpilledWithEach; ++i) TRY(SpillOldest());
  return Ok();
}

Status RowStore::SpillOldest() {
  std::unique_lock lock(mutex_);
  if (next_to_spill_ == arrivals_.size()) return Ok();
  const size_t position = next_to_spill_++;
  if (arrivals_[position].second.is_spilled()) return Ok();
  StoredBatch oldest = std::exchange(arrivals_[position].second, {});
  lock.unlock();
  StoredBatch spilled = TRY(spiller_.Write(oldest.in_memory()));
  charge_.Shrink(oldest.bytes());
  lock.lock();
  arrivals_[position].second = std::move(spilled);
  return Ok();
}

void RowStore::Seal() {
  std::ranges::stable_sort(arrivals_, {}, [](const auto& arrival) { return arrival.first; });
  for (auto& [order, batch] : std::exchange(arrivals_, {})) batches_.push_back(std::move(batch));
  spiller_.LetGo();
}

void RowStore::Clear() {
  batches_ = {};
  charge_.Clear();
}

}  // namespace colonnade::sql::exec
