#pragma once

#include <cstdint>
#include <limits>

#include "base/vector/compare.h"
#include "base/vector/vector.h"

// Columns that are integers of up to 64 bits underneath, as dates and most decimals are.
namespace colonnade::sql::exec {

inline bool IsIntegerLike(Type type) {
  return type.physical() <= Physical::kInt64 && ComparesPhysically(type);
}

template <typename Visitor>
decltype(auto) VisitInteger(Type type, Visitor&& visit) {
  const Physical physical = type.physical();
  if (physical == Physical::kBool) return visit.template operator()<uint8_t>();
  if (physical == Physical::kInt16) return visit.template operator()<int16_t>();
  if (physical == Physical::kInt32) return visit.template operator()<int32_t>();
  return visit.template operator()<int64_t>();
}

struct IntegerRange {
  bool empty() const { return low > high; }
  uint64_t span() const { return static_cast<uint64_t>(high) - static_cast<uint64_t>(low); }

  int64_t low = std::numeric_limits<int64_t>::max();
  int64_t high = std::numeric_limits<int64_t>::min();
};

// Of the values in a flat vector that are not NULL.
IntegerRange RangeOf(const Vector& flat);

}  // namespace colonnade::sql::exec
