#include "tablet/pending_rows.h"

#include <algorithm>
#include <utility>

namespace colonnade::tablet {

void PendingRows::Add(Batch batch, size_t bytes, uint64_t order) {
  constexpr size_t kVectorOverhead = 320;
  bytes += (batch.columns.size() + 1) * kVectorOverhead;
  held_.rows += batch.rows;
  held_.bytes += bytes;
  pieces_.emplace(order, Piece{std::move(batch), bytes});
}

std::vector<Batch> PendingRows::TakeIfEnough() {
  if (!IsEnough(held_)) return {};
  Amount unbroken;
  auto gap = pieces_.begin();
  for (uint64_t expected = next_order_; gap != pieces_.end() && gap->first <= expected; ++gap) {
    expected = std::max(expected, gap->first + 1);
    unbroken.rows += gap->second.batch.rows;
    unbroken.bytes += gap->second.bytes;
  }
  if (IsEnough(unbroken)) return TakeBefore(gap);
  if (IsEnough({.rows = held_.rows / 4, .bytes = held_.bytes / 2})) return TakeAll();
  return {};
}

std::vector<Batch> PendingRows::TakeBefore(Pieces::iterator end) {
  std::vector<Batch> taken;
  for (auto piece = pieces_.begin(); piece != end; piece = pieces_.erase(piece)) {
    next_order_ = std::max(next_order_, piece->first + 1);
    held_.rows -= piece->second.batch.rows;
    held_.bytes -= piece->second.bytes;
    if (piece->second.batch.rows > 0) taken.push_back(std::move(piece->second.batch));
  }
  return taken;
}

}  // namespace colonnade::tablet
