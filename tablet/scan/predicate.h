#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "base/vector/vector.h"
#include "tablet/encoding/packed_ints.h"
#include "tablet/scan/filter.h"
#include "tablet/scan/part_columns.h"
#include "tablet/segment/zone.h"

namespace colonnade::tablet {

// A filter, prepared for its column's type. Immutable.
class Predicate {
 public:
  Predicate(ColumnFilter filter, ScanColumn source);

  ColumnId column() const { return filter_.column; }
  ColumnFilter::Kind kind() const { return filter_.kind; }
  Type type() const { return source_.type; }
  const ScanColumn& source() const { return source_; }

  Verdict Judge(const Zone& zone) const;
  // Whether a Bloom filter can tell anything, and whether it admits a row.
  bool uses_bloom_filters() const { return !hashes_.empty(); }
  bool MayMatch(std::string_view bloom_filter) const;

  // For an integer column: a range outside which no row passes, and whether all within it do.
  const std::optional<IntegerBounds>& integer_range() const { return integer_range_; }
  bool is_integer_range() const { return is_integer_range_; }

  // Sets passes[row] to 1 or 0.
  void Run(const Vector& values, uint8_t* passes) const;

 private:
  void DropNullConstants();
  void PrepareIntegers();
  Verdict JudgeValues(const Zone& zone) const;
  bool Admits(std::string_view bytes) const;
  void RunOnValues(const Vector& flat, uint8_t* passes) const;
  template <typename T>
  void RunOnIntegers(const T* values, size_t count, uint8_t* passes) const;
  template <typename T, typename Less>
  void RunInOrder(const T* values, size_t count, Less less, uint8_t* passes) const;

  ColumnFilter filter_;  // Its values are sorted and distinct, and no constant is NULL.
  ScanColumn source_;
  Vector listed_;  // The values again.
  std::vector<uint64_t> hashes_;
  std::optional<IntegerBounds> integer_range_;
  bool is_integer_range_ = false;
};

}  // namespace colonnade::tablet
