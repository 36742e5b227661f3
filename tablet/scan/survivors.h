#pragma once

#include <cstddef>
#include <cstdint>

#include "tablet/encoding/packed_ints.h"
#include "tablet/scan/row_set.h"

namespace colonnade::tablet {

// The rows of a block that have passed the filters so far: first as a flag for each row, which
// filters on encoded data clear, and then as a list, which filters on decoded values shorten.
class Survivors {
 public:
  void Reset(size_t rows);
  // Right after Reset: drops the rows of the set, for a block that begins at this row of its part.
  // Returns how many are left.
  size_t Skip(const RowSet& skipped, uint64_t first_row);

  // Only before the first call of selection().
  uint8_t* flags();
  void NoteClearedFlags() { has_cleared_flags_ = true; }

  Selection selection();
  // Keeps the i-th row of selection() if passes[i] is 1. Its padding is read.
  void Keep(const BlockArray<uint8_t>& passes);

 private:
  void TakeFlags(const uint8_t* flags);

  BlockArray<uint8_t> flags_;
  BlockArray<uint32_t> list_;
  uint64_t bits_[kBlockRows / 64];
  size_t rows_ = 0;
  size_t count_ = 0;  // The list is in use if this is below rows_.
  bool has_flags_ = false;
  bool has_cleared_flags_ = false;
  bool has_bits_ = false;
  bool is_list_stale_ = false;
};

}  // namespace colonnade::tablet
