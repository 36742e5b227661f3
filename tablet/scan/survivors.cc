#include "tablet/scan/survivors.h"

#include <algorithm>
#include <utility>

#include "tablet/encoding/bit_selection.h"

namespace colonnade::tablet {

void Survivors::Reset(size_t rows) {
  rows_ = count_ = rows;
  has_flags_ = has_cleared_flags_ = has_bits_ = is_list_stale_ = false;
}

size_t Survivors::Skip(const RowSet& skipped, uint64_t first_row) {
  const size_t left = skipped.FindAbsent(first_row, rows_, bits_);
  has_bits_ = is_list_stale_ = left < rows_;
  return left;
}

uint8_t* Survivors::flags() {
  if (std::exchange(has_flags_, true)) return flags_.values;
  if (has_bits_) {
    UnpackFlags(bits_, rows_, flags_.values);
  } else {
    std::fill_n(flags_.values, rows_, 1);
  }
  return flags_.values;
}

void Survivors::TakeFlags(const uint8_t* flags) {
  PackFlags(flags, rows_, bits_);
  has_bits_ = is_list_stale_ = true;
}

Selection Survivors::selection() {
  if (std::exchange(has_cleared_flags_, false)) TakeFlags(flags_.values);
  if (std::exchange(is_list_stale_, false)) count_ = ListBits(bits_, rows_, list_.values);
  if (count_ == rows_) return {count_};
  return {count_, list_.values, has_bits_ ? bits_ : nullptr};
}

void Survivors::Keep(const BlockArray<uint8_t>& passes) {
  if (selection().is_all()) return TakeFlags(passes.values);
  size_t kept = 0;
  for (size_t i = 0, count = count_; i < count; kept += passes.values[i++]) list_[kept] = list_[i];
  has_bits_ = has_bits_ && kept == count_;
  count_ = kept;
}

}  // namespace colonnade::tablet
