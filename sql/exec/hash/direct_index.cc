#include "sql/exec/hash/direct_index.h"

#include <algorithm>

#include "sql/exec/hash/integers.h"

namespace colonnade::sql::exec {
namespace {

constexpr uint64_t kMaxCells = 1 << 19;
constexpr size_t kCellsClearedPerRow = 32;

// Digits are added from the most significant one, so the first column needs no multiplication.
template <typename Digit>
void AddDigits(size_t rows, uint32_t base, bool first, uint32_t* __restrict positions,
               Digit digit) {
  if (first) {
    for (size_t row = 0; row < rows; ++row) positions[row] = digit(row);
  } else {
    for (size_t row = 0; row < rows; ++row) positions[row] = positions[row] * base + digit(row);
  }
}

}  // namespace

bool DirectIndex::Locate(std::span<const Vector> columns, size_t rows, uint32_t* positions) {
  axes_.resize(columns.size());
  credit_ = std::min(credit_ + rows * kCellsClearedPerRow, 2 * kMaxCells);
  std::vector<Vector> fitted(columns.begin(), columns.end());
  if (!FitAll(fitted) || (stale_ && !Reset())) return false;

  size_t digits = 0;
  for (size_t i = 0; i < fitted.size(); ++i) {
    if (axes_[i].twin) continue;
    const bool first = digits++ == 0;
    const Vector& column = fitted[i];
    const auto base = static_cast<uint32_t>(axes_[i].size);
    if (const uint32_t* codes = column.codes()) {
      AddDigits(rows, base, first, positions, [=](size_t row) { return codes[row]; });
      continue;
    }
    VisitInteger(column.type(), [&]<typename T>() {
      const auto distance = [values = column.values<T>(), low = axes_[i].low](size_t row) {
        return static_cast<uint32_t>(values[row]) - static_cast<uint32_t>(low);
      };
      const uint8_t* nulls = column.nulls();
      if (nulls == nullptr) return AddDigits(rows, base, first, positions, distance);
      AddDigits(rows, base, first, positions,
                [=](size_t row) { return nulls[row] != 0 ? base - 1 : distance(row); });
    });
  }
  return true;
}

bool DirectIndex::FitAll(std::vector<Vector>& columns) {
  std::vector<size_t> coded;
  // Integers come last, as they need not be coded if they have no twin.
  for (const bool integers : {false, true}) {
    for (size_t i = 0; i < columns.size(); ++i) {
      if (IsIntegerLike(columns[i].type()) != integers) continue;
      Axis& axis = axes_[i];
      const auto twin = std::ranges::find(coded, columns[i].codes(),
                                          [&](size_t other) { return columns[other].codes(); });
      if (twin != coded.end()) {
        stale_ |= axis.twin != *twin || axis.dictionary != columns[i].dictionary();
        axis = {.dictionary = columns[i].dictionary(), .size = 1, .twin = *twin};
        continue;
      }
      if (axis.twin) axis = {};
      if (!Fit(axis, columns[i])) return false;
      if (columns[i].codes() != nullptr) coded.push_back(i);
    }
  }
  return true;
}

// Leaves the column as a dictionary if its codes are the digits, and otherwise flat.
bool DirectIndex::Fit(Axis& axis, Vector& column) {
  const std::shared_ptr<const Vector> dictionary = column.dictionary();
  const bool few_entries = dictionary != nullptr && (dictionary == axis.dictionary ||
                                                     dictionary->size() * 8 <= column.size());
  if (!few_entries && !axis.too_wide && IsIntegerLike(column.type())) {
    Vector flat = column.Flatten();
    if (FitRange(axis, flat)) {
      column = std::move(flat);
      return true;
    }
  }
  if (dictionary == nullptr) return false;
  if (dictionary == axis.dictionary) return true;
  axis.dictionary = dictionary;
  axis.size = dictionary->size();
  stale_ = true;
  // A large dictionary may be a mere selection, which will not come again.
  return few_entries;
}

bool DirectIndex::FitRange(Axis& axis, const Vector& column) {
  IntegerRange range = RangeOf(column);
  if (axis.dictionary == nullptr && axis.size > 0) {
    const auto high = static_cast<int64_t>(axis.low + (axis.size - 2));
    if (range.empty() || (range.low >= axis.low && range.high <= high)) return true;
    range = {std::min(range.low, axis.low), std::max(range.high, high)};
  } else if (range.empty()) {
    range = {0, 0};
  }
  constexpr int64_t kFarFromOverflow = int64_t{1} << 62;
  if (range.span() >= kMaxCells || range.low < -kFarFromOverflow || range.high > kFarFromOverflow) {
    axis.too_wide = true;
    return false;
  }
  // Room on both sides, so that a range that keeps growing is reset only a few times.
  const uint64_t room = range.span() / 8;
  axis = {.low = range.low - static_cast<int64_t>(room), .size = range.span() + 2 * room + 2};
  stale_ = true;
  return true;
}

bool DirectIndex::Reset() {
  uint64_t cells = 1;
  for (const Axis& axis : axes_) {
    cells *= axis.size;
    if (cells > std::min(kMaxCells, credit_)) return false;
  }
  credit_ -= cells;
  cells_.assign(cells, kUnknown);
  stale_ = false;
  return true;
}

}  // namespace colonnade::sql::exec
