#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "sql/exec/hash/integers.h"
#include "tablet/scan/filter.h"

namespace colonnade::sql::exec {

// The exact set of an integer column's values, as a bit for each value of their range.
class KeyBitmap final : public tablet::ValueTest {
 public:
  // Whether the bits would be few enough for so many rows.
  static bool Suits(IntegerRange range, size_t rows);
  KeyBitmap(const Vector& flat, IntegerRange range);
  // From the words of another.
  KeyBitmap(IntegerRange range, std::vector<uint64_t> words);

  void Run(const Vector& values, uint8_t* passes) const override;
  uint64_t distinct() const { return distinct_; }
  IntegerRange range() const { return range_; }
  std::span<const uint64_t> words() const { return words_; }

 private:
  IntegerRange range_;
  std::vector<uint64_t> words_;  // With one bit, never set, for all values outside of the range.
  uint64_t distinct_ = 0;
};

}  // namespace colonnade::sql::exec
