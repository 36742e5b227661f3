#include "sql/exec/spill/numbered_rows.h"

#include <algorithm>
#include <numeric>

#include "sql/exec/rows/row_store.h"

namespace colonnade::sql::exec {

Result<size_t> NumberedRows::Cursor::Seek(uint32_t position) {
  if (position < first_ || position - first_ >= block_.rows) {
    const size_t block = rows_.BlockOf(position);
    block_ = TRY(rows_.Load(block));
    first_ = rows_.StartOf(block);
  }
  return position - first_;
}

Status NumberedRows::Append(const Batch& batch) {
  if (batch.rows == 0) return Ok();
  // Readers hold several blocks at once, and some state for each of their rows.
  constexpr size_t kStateBytesPerRow = 64;
  const size_t block_bytes = environment_.WorkBytes() / 4;
  const size_t row_bytes = batch.EstimateBytes() / batch.rows + kStateBytesPerRow;
  const size_t step = block_bytes / row_bytes + 1;
  for (size_t first = 0; first < batch.rows; first += step) {
    pending_.push_back(Compact(batch.Slice(first, std::min(step, batch.rows - first))));
    pending_bytes_ += pending_.back().rows * row_bytes;
    if (pending_bytes_ >= block_bytes) TRY(Flush());
  }
  return Ok();
}

Status NumberedRows::Flush() {
  if (pending_.empty()) return Ok();
  pending_bytes_ = 0;
  const Batch block = Concatenate(std::exchange(pending_, {}));
  TRY(CheckRowCount(size() + block.rows));
  blocks_.push_back(TRY(spiller_.Write(block)));
  starts_.push_back(size() + block.rows);
  return Ok();
}

size_t NumberedRows::BlockOf(uint32_t position) const {
  return std::ranges::upper_bound(starts_, position) - starts_.begin() - 1;
}

Result<Batch> NumberedRows::Load(size_t block) const {
  TRY(environment_.CheckCancelled());
  return blocks_[block].Load();
}

Result<Vector> NumberedRows::Gather(size_t column, Type type,
                                    std::span<const uint32_t> positions) const {
  std::vector<uint32_t> order(positions.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](uint32_t i) { return positions[i]; });
  std::vector<uint32_t> places(positions.size());
  std::vector<Vector> pieces;
  for (size_t next = 0; next < order.size();) {
    const size_t block = BlockOf(positions[order[next]]);
    std::vector<uint32_t> rows;
    for (; next < order.size() && positions[order[next]] < starts_[block + 1]; ++next) {
      rows.push_back(positions[order[next]] - starts_[block]);
      places[order[next]] = next;
    }
    pieces.push_back(Compact(TRY(Load(block)).columns[column].Gather(rows)));
  }
  return Concatenate(type, pieces).Gather(places);
}

}  // namespace colonnade::sql::exec
