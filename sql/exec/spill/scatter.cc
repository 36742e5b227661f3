#include "sql/exec/spill/scatter.h"

#include <algorithm>
#include <bit>

#include "sql/exec/rows/row_store.h"
#include "sql/exec/rows/selection.h"

namespace colonnade::sql::exec {
namespace {

constexpr size_t kLeastBlockBytes = size_t{8} << 10;
constexpr size_t kGoodBlockBytes = size_t{64} << 10;

}  // namespace

Scatter::Scatter(size_t keys, size_t partitions, int level, Environment& environment)
    : keys_(keys),
      level_(level),
      environment_(environment),
      charge_(environment.memory()),
      spiller_(environment),
      partitions_(partitions) {}

size_t Scatter::PartitionsFor(size_t bytes, const Environment& environment) {
  const size_t piece = environment.WorkBytes() + 1;
  const size_t most = std::clamp<size_t>(std::bit_floor(piece / kLeastBlockBytes), 8, 256);
  return std::min(std::bit_ceil(bytes / piece + 1), most);
}

Status Scatter::Add(const Batch& batch) {
  if (batch.rows == 0) return Ok();
  const size_t bytes = batch.EstimateBytes() + batch.columns.size() * sizeof(Vector) + batch.rows;
  const size_t enough = std::min(environment_.WorkBytes(), partitions_.size() * kGoodBlockBytes);
  // Without room to wait in, the rows go out at once.
  const bool is_charged = charge_.Grow(bytes).ok();
  Batch compact = Compact(batch);
  std::unique_lock lock(mutex_);
  pending_.push_back(std::move(compact));
  if (is_charged && (pending_bytes_ += bytes) < enough) return Ok();
  std::vector<Batch> taken = std::exchange(pending_, {});
  const size_t taken_bytes = std::exchange(pending_bytes_, 0);
  lock.unlock();
  return Write(std::move(taken), taken_bytes);
}

Status Scatter::Write(std::vector<Batch> batches, size_t bytes) {
  const Batch rows = Concatenate(std::exchange(batches, {}));
  const size_t count = partitions_.size();
  const Buckets buckets = Buckets::Of(
      HashPartitions(std::span(rows.columns).first(keys_), rows.rows, count, level_), count);
  std::vector<StoredBatches> written(count);
  for (size_t i = 0; i < count; ++i) {
    if (buckets.size(i) == 0) continue;
    const auto members = std::span(buckets.rows).subspan(buckets.starts[i], buckets.size(i));
    TRY(spiller_.WriteBlocks(rows.Gather(members), environment_.WorkBytes() / 4, written[i]));
  }
  charge_.Shrink(bytes);
  const std::lock_guard lock(mutex_);
  for (size_t i = 0; i < count; ++i) {
    std::ranges::move(written[i], std::back_inserter(partitions_[i]));
  }
  return Ok();
}

Status Scatter::Flush() {
  if (pending_.empty()) return Ok();
  return Write(std::exchange(pending_, {}), std::exchange(pending_bytes_, 0));
}

Result<std::vector<StoredBatches>> Scatter::Finish() {
  TRY(Flush());
  spiller_.LetGo();
  return std::move(partitions_);
}

}  // namespace colonnade::sql::exec
