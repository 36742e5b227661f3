#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "base/vector/vector.h"

namespace colonnade::sql::exec {

// A cache in front of a hash table, for keys made of dictionary codes and integers from a narrow
// range: such a key is a position in an array. It learns the ranges from the data, and starts
// afresh when a dictionary changes, unless that happens too often to pay.
class DirectIndex {
 public:
  static constexpr uint32_t kUnknown = ~uint32_t{0};

  // Writes each row's position in cells(), or else says that these columns do not suit.
  bool Locate(std::span<const Vector> columns, size_t rows, uint32_t* positions);
  uint32_t* cells() { return cells_.data(); }
  size_t bytes() const { return cells_.capacity() * sizeof(uint32_t); }

 private:
  // A column's digit in the position is its code, or else its distance from `low`, with the last
  // digit standing for NULL. One that has the codes of another, as after a join, needs no digit.
  struct Axis {
    std::shared_ptr<const Vector> dictionary;
    int64_t low = 0;
    uint64_t size = 0;
    bool too_wide = false;
    std::optional<size_t> twin;
  };

  bool FitAll(std::vector<Vector>& columns);
  bool Fit(Axis& axis, Vector& column);
  bool FitRange(Axis& axis, const Vector& column);
  bool Reset();

  std::vector<Axis> axes_;
  std::vector<uint32_t> cells_;
  bool stale_ = true;
  size_t credit_ = 0;  // How many cells the rows seen so far have paid for clearing.
};

}  // namespace colonnade::sql::exec
