#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "base/types/datetime.h"
#include "base/types/time_unit.h"
#include "sql/function/dense.h"

// What extract and date_trunc share.
namespace colonnade::sql {

inline bool IsZoneUnit(TimeUnit unit) { return unit >= TimeUnit::kZone; }

// The unit that the call's constant first argument names.
Result<TimeUnit> UnitOf(const Call& call);
Error UnsupportedUnit(const Call& call);

// The days of dates or timestamps, flat. Infinities stay infinite.
Vector DaysOf(const Vector& moments, FunctionContext& context);

// A function of the day alone. The rows of a batch mostly fall on few days, and then it is computed
// once for each of those.
template <typename Compute>
Vector MapDays(const Vector& days, Type type, Compute compute) {
  const size_t rows = days.size();
  const int32_t* in = days.values<int32_t>();
  int32_t first = in[0];
  int32_t last = in[0];
  for (size_t row = 0; row < rows; ++row) {
    first = std::min(first, in[row]);
    last = std::max(last, in[row]);
  }
  Vector result = Vector::Allocate(type, rows);
  result.set_nulls(days.null_buffer());
  int64_t* __restrict out = result.mutable_values<int64_t>();
  const size_t span = int64_t{last} - first + 1;
  if (span > rows / 2) {
    for (size_t row = 0; row < rows; ++row) out[row] = compute(in[row]);
    return result;
  }
  std::vector<int64_t> table(span);
  for (size_t i = 0; i < span; ++i) table[i] = compute(first + static_cast<int64_t>(i));
  for (size_t row = 0; row < rows; ++row) out[row] = table[in[row] - first];
  return result;
}

}  // namespace colonnade::sql
