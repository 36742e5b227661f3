#include "sql/exec/hash/integers.h"

#include <algorithm>

#include "base/cpu.h"

namespace colonnade::sql::exec {
namespace {

template <typename T>
[[gnu::always_inline]] inline IntegerRange RangeOfAll(const T* values, size_t rows) {
  T low = values[0];
  T high = values[0];
  for (size_t row = 1; row < rows; ++row) {
    low = std::min(low, values[row]);
    high = std::max(high, values[row]);
  }
  return {low, high};
}

template <typename T>
TARGET_AVX2 IntegerRange RangeOfAllAvx2(const T* values, size_t rows) {
  return RangeOfAll(values, rows);
}

}  // namespace

IntegerRange RangeOf(const Vector& flat) {
  return VisitInteger(flat.type(), [&]<typename T>() {
    const T* values = flat.values<T>();
    const uint8_t* nulls = flat.nulls();
    const size_t rows = flat.size();
    if (nulls == nullptr && rows > 0) {
      return DetectSimd() >= SimdLevel::kAvx2 ? RangeOfAllAvx2(values, rows)
                                              : RangeOfAll(values, rows);
    }
    IntegerRange range;
    for (size_t row = 0; row < rows; ++row) {
      if (nulls[row] != 0) continue;
      range.low = std::min<int64_t>(range.low, values[row]);
      range.high = std::max<int64_t>(range.high, values[row]);
    }
    return range;
  });
}

}  // namespace colonnade::sql::exec
