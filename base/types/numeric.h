#pragma once

#include <array>
#include <cstdint>
#include <optional>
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

inline constexpr int32_t kMaxNumericScale = 16383;

inline bool FitsDigits(Int128 coefficient, int32_t digits) {
  return coefficient < kPowersOfTen[digits] && coefficient > -kPowersOfTen[digits];
}
int32_t CountDigits(Int128 coefficient);  // 0 for zero.
Error NumericOverflow();
Error DivisionByZero();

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
// The decimals that PostgreSQL gives a / b: enough for 16 digits, and at least `least_scale`.
int32_t QuotientScale(const Numeric& a, const Numeric& b, int32_t least_scale);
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

// The value of an integer or of any numeric, given as in Value::bytes().
Numeric NumericFromBytes(Type type, std::string_view bytes);
// Rounds the quotient to an integer.
Int128 DivideRounding(Int128 dividend, Int128 divisor, Rounding rounding);

// A number as it is written: `digits` * 10^-scale. The scale may be negative.
struct DecimalText {
  bool negative = false;
  std::string digits;  // With no zero in front, so empty for zero.
  int64_t scale = 0;
};
// Nothing unless all of the text is a finite number, with or without an exponent.
std::optional<DecimalText> ScanDecimal(std::string_view text);
// Fails if it is beyond the range of PostgreSQL's numeric.
Status CheckRange(const DecimalText& number);
void AppendDecimal(const DecimalText& number, std::string& out);
DecimalText DigitsOf(const Numeric& finite);

Result<Numeric> ParseNumeric(std::string_view text);
void AppendNumeric(const Numeric& value, std::string& out);

}  // namespace colonnade
