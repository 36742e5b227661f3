#pragma once

#include <concepts>
#include <cstddef>
#include <string_view>

#include "base/types/value.h"
#include "base/vector/vector.h"

// SQL's order: text by bytes, NaN equal to itself and above all numbers, -0 equal to 0. Both sides
// have one type, or types that differ only in length or precision within one physical type.
namespace colonnade {

// False for json, which can be neither compared nor grouped.
bool IsComparable(Type type);

// Whether equality and order are those of the physical value: of an integer, or of a string's
// bytes. True for booleans, integers, numeric(p,s), dates, times, timestamps, uuid, text, varchar,
// char(n) and bytea. False for floats, plain numeric, bpchar, interval, jsonb, arrays and records.
bool ComparesPhysically(Type type);

// Each of these is negative, zero or positive. A NULL equals a NULL and is above all else.
int CompareValues(const Value& a, const Value& b);
int CompareRows(const Vector& a, size_t a_row, const Vector& b, size_t b_row);
// Of values that are not NULL, given as in Value::bytes().
int CompareBytes(Type type, std::string_view a, std::string_view b);

template <std::floating_point T>
bool FloatLess(T a, T b) {
  return (a < b) | ((a == a) & (b != b));  // NOLINT(misc-redundant-expression): NaN.
}
template <std::floating_point T>
bool FloatEqual(T a, T b) {
  return (a == b) | ((a != a) & (b != b));  // NOLINT(misc-redundant-expression): NaN.
}

inline int CompareStrings(const StringRef& a, const StringRef& b) {
  const uint32_t a_prefix = __builtin_bswap32(a.head() >> 32);
  const uint32_t b_prefix = __builtin_bswap32(b.head() >> 32);
  if (a_prefix != b_prefix) return a_prefix < b_prefix ? -1 : 1;
  return a.view().compare(b.view());
}

}  // namespace colonnade
