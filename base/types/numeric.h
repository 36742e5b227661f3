#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/result.h"
#include "base/types/physical.h"

// Exact arithmetic with PostgreSQL's result scales. A coefficient has at most 38 digits: decimals
// that do not fit are rounded away, and a larger whole part is error 22003.
namespace colonnade {

inline constexpr std::array<Int128, 39> kPowersOfTen = [] {
  std::array<Int128, 39> powers = {1};
  for (size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}();

inline bool FitsDigits(Int128 coefficient, int32_t digits) {
  return coefficient < kPowersOfTen[digits] && coefficient > -kPowersOfTen[digits];
}
int32_t CountDigits(Int128 coefficient);  // 0 for zero.
Error NumericOverflow();

// An integer is {value}, and a numeric(p,s) is {value, s}.
inline bool IsFinite(const Numeric& value) { return value.kind == Numeric::Kind::kFinite; }
inline bool IsNaN(const Numeric& value) { return value.kind == Numeric::Kind::kNaN; }
int Sign(const Numeric& value);  // 0 for NaN.
// Negative, zero or positive. NaN equals itself and is above all else.
int Compare(const Numeric& a, const Numeric& b);

Numeric Negate(const Numeric& value);
Result<Numeric> Add(const Numeric& a, const Numeric& b);
Result<Numeric> Subtract(const Numeric& a, const Numeric& b);
Result<Numeric> Multiply(const Numeric& a, const Numeric& b);
Result<Numeric> Divide(const Numeric& a, const Numeric& b);  // As `/`, and as avg divides.
Result<Numeric> DivideTruncating(const Numeric& a, const Numeric& b);
Result<Numeric> Modulo(const Numeric& a, const Numeric& b);

enum class Rounding : uint8_t { kHalfAwayFromZero, kTowardZero, kFloor, kCeiling };
// To `scale` decimals, which may be negative.
Result<Numeric> Round(const Numeric& value, int32_t scale,
                      Rounding rounding = Rounding::kHalfAwayFromZero);
Numeric TrimScale(Numeric value);  // Without trailing zero decimals.

// The coefficient of the value as a numeric(p,s).
Result<Int128> ToDecimal(const Numeric& value, Type type);
double ToDouble(const Numeric& value);
// With 15 significant digits for a double and 6 for a real, as PostgreSQL's casts keep.
Result<Numeric> NumericFromDouble(double value, int significant_digits = 15);

Result<Numeric> ParseNumeric(std::string_view text);
void AppendNumeric(const Numeric& value, std::string& out);

}  // namespace colonnade
