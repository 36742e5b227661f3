#include "tablet/segment/zone.h"

#include <algorithm>
#include <concepts>
#include <type_traits>
#include <utility>
#include <vector>

#include "base/types/composite.h"
#include "base/vector/compare.h"
#include "base/vector/hash.h"
#include "tablet/encoding/simd.h"
#include "tablet/integers.h"

namespace colonnade::tablet {
namespace {

constexpr size_t kMaxBoundBytes = 128;

Vector WithoutNulls(const Vector& column) {
  if (column.nulls() == nullptr) return column;
  std::vector<uint32_t> rows(column.size());
  size_t count = 0;
  for (size_t row = 0; row < column.size(); ++row) {
    rows[count] = row;
    count += column.nulls()[row] == 0;
  }
  Vector values = column;
  values.set_nulls({});
  return values.Gather({rows.data(), count});
}

template <typename T>
std::string BytesOf(T value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

// Hashing is the dear part, so repeats that are easy to find are left out.
template <typename T>
void SummarizeIntegers(const T* values, size_t count, Summary& summary) {
  const auto [min, max] = Vectorized([=] {
    T low = values[0];
    T high = values[0];
    for (size_t i = 0; i < count; ++i) {
      low = std::min(low, values[i]);
      high = std::max(high, values[i]);
    }
    return std::pair(low, high);
  });
  summary.zone.min = BytesOf(min);
  summary.zone.max = BytesOf(max);

  const uint64_t range = static_cast<uint64_t>(max) - static_cast<uint64_t>(min);
  Buffer hashes = Buffer::Allocate((std::min(range, count - 1) + 1) * sizeof(uint64_t));
  uint64_t* kept = hashes.mutable_as<uint64_t>();
  size_t size = 0;
  if (range < count) {
    std::vector<uint8_t> flags(range + 1);
    uint8_t* seen = flags.data();
    for (size_t i = 0; i < count; ++i) seen[values[i] - min] = 1;
    for (size_t offset = 0; offset <= range; size += seen[offset++]) kept[size] = min + offset;
  } else {
    for (size_t i = 0; i + 1 < count; ++i) {
      kept[size] = values[i];
      size += values[i] != values[i + 1];
    }
    kept[size++] = values[count - 1];
  }
  Vectorized([=] {
    for (size_t i = 0; i < size; ++i) kept[i] = HashInteger(kept[i]);
  });
  summary.hashes = hashes.Slice(0, size * sizeof(uint64_t));
}

template <typename Less>
void FindBounds(const Vector& values, Zone& zone, Less less) {
  size_t least = 0;
  size_t greatest = 0;
  for (size_t row = 1; row < values.size(); ++row) {
    if (less(row, least)) least = row;
    if (less(greatest, row)) greatest = row;
  }
  const auto bound_at = [&](size_t row) -> std::optional<std::string> {
    const std::string_view bytes = *DatumAt(values, row);
    if (bytes.size() > kMaxBoundBytes) return std::nullopt;
    return std::string(bytes);
  };
  zone.min = bound_at(least);
  zone.max = bound_at(greatest);
}

template <typename T>
void SummarizeOthers(const Vector& values, Summary& summary) {
  const T* slots = values.values<T>();
  const bool physically = ComparesPhysically(values.type());
  FindBounds(values, summary.zone, [&](size_t a, size_t b) {
    if constexpr (std::floating_point<T>) {
      return FloatLess(slots[a], slots[b]);
    } else if constexpr (std::is_same_v<T, Int128>) {
      if (physically) return slots[a] < slots[b];
    } else if constexpr (std::is_same_v<T, StringRef>) {
      if (physically) return CompareStrings(slots[a], slots[b]) < 0;
    }
    return CompareRows(values, a, values, b) < 0;
  });
  summary.hashes = Buffer::Allocate(values.size() * sizeof(uint64_t));
  HashVector(values, summary.hashes.mutable_as<uint64_t>());
}

// Keeps the bound that lies further in the direction of `sign`.
void Widen(std::optional<std::string>& bound, const std::optional<std::string>& other, Type type,
           int sign) {
  if (!bound || !other) return bound.reset();
  const int order = CompareBytes(type, *other, *bound);
  if (sign < 0 ? order < 0 : order > 0) bound = other;
}

}  // namespace

void Zone::Merge(const Zone& other, Type type) {
  if (!has_values()) {
    min = other.min;
    max = other.max;
  } else if (other.has_values()) {
    Widen(min, other.min, type, -1);
    Widen(max, other.max, type, 1);
  }
  rows += other.rows;
  nulls += other.nulls;
}

Summary Summarize(const Vector& column, const std::optional<Vector>& distinct) {
  Summary summary = {.zone = {.rows = column.size()}};
  if (const uint8_t* nulls = column.nulls()) {
    summary.zone.nulls = std::count(nulls, nulls + column.size(), 1);
  }
  if (!summary.zone.has_values() || !IsComparable(column.type())) return summary;
  const Vector values = WithoutNulls(distinct ? *distinct : column);
  VisitPhysical(column.type().physical(), [&]<typename T>() {
    if constexpr (kIsStoredAsInteger<T>) {
      SummarizeIntegers(values.values<T>(), values.size(), summary);
    } else {
      SummarizeOthers<T>(values, summary);
    }
  });
  return summary;
}

}  // namespace colonnade::tablet
