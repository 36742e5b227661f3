#include "base/types/numeric.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "base/types/big_decimal.h"
#include "base/types/composite.h"

namespace colonnade {
namespace {

using Kind = Numeric::Kind;
constexpr int32_t kMaxDigits = Type::kMaxNumericDigits;
constexpr Numeric kNaN = {.kind = Kind::kNaN};

Int128 Abs(Int128 value) { return value < 0 ? -value : value; }

// NaN for the sign zero.
Numeric Infinity(int sign) {
  return sign == 0 ? kNaN : Numeric{.kind = sign > 0 ? Kind::kInfinity : Kind::kMinusInfinity};
}

// The coefficient at a scale that is no smaller, if it stays within 38 digits.
std::optional<Int128> CoefficientAt(const Numeric& value, int32_t scale) {
  const int32_t shift = scale - value.scale;
  if (shift == 0 || value.coefficient == 0) return value.coefficient;
  if (shift > kMaxDigits || !FitsDigits(value.coefficient, kMaxDigits - shift)) return std::nullopt;
  return value.coefficient * kPowersOfTen[shift];
}

// PostgreSQL counts in groups of four digits. This gives the first group's place and value.
std::pair<int32_t, Int128> LeadingGroup(const Numeric& value) {
  if (value.coefficient == 0) return {0, 0};
  const int32_t place = (CountDigits(value.coefficient) - 1 - value.scale) >> 2;
  const int32_t below = value.scale + 4 * place;
  const Int128 magnitude = Abs(value.coefficient);
  return {place, below >= 0 ? magnitude / kPowersOfTen[below] : magnitude * kPowersOfTen[-below]};
}

Result<Numeric> DivideToScale(const Numeric& a, const Numeric& b, int32_t scale,
                              Rounding rounding) {
  if (IsNaN(a) || IsNaN(b)) return kNaN;
  if (Sign(b) == 0) return DivisionByZero();
  if (!IsFinite(a)) return IsFinite(b) ? Infinity(Sign(a) * Sign(b)) : kNaN;
  if (!IsFinite(b)) return Numeric{};
  if (scale + b.scale >= a.scale) {
    if (const auto dividend = CoefficientAt(a, scale + b.scale)) {
      return Numeric{DivideRounding(*dividend, b.coefficient, rounding), scale};
    }
  }
  return BigDecimal(a).DividedBy(BigDecimal(b), scale, rounding).ToNumeric();
}

}  // namespace

int32_t CountDigits(Int128 coefficient) {
  const auto magnitude = static_cast<UInt128>(Abs(coefficient));
  const auto high = static_cast<uint64_t>(magnitude >> 64);
  const auto bits = static_cast<int32_t>(
      high != 0 ? 64 + std::bit_width(high) : std::bit_width(static_cast<uint64_t>(magnitude)));
  const int32_t at_least = bits * 1233 >> 12;  // 1233 / 4096 is just under log10(2).
  return at_least + (magnitude >= static_cast<UInt128>(kPowersOfTen[at_least]));
}

Error NumericOverflow() {
  return Error(sqlstate::kNumericOutOfRange, "value overflows numeric format")
      .WithHint("A numeric holds up to 38 digits.");
}

Error DivisionByZero() { return {sqlstate::kDivisionByZero, "division by zero"}; }

int Sign(const Numeric& value) {
  if (IsFinite(value)) return (value.coefficient > 0) - (value.coefficient < 0);
  return (value.kind == Kind::kInfinity) - (value.kind == Kind::kMinusInfinity);
}

int Compare(const Numeric& a, const Numeric& b) {
  if (!IsFinite(a) || !IsFinite(b)) {
    const auto rank = [](const Numeric& x) { return IsNaN(x) ? 2 : IsFinite(x) ? 0 : Sign(x); };
    return rank(a) - rank(b);
  }
  const int32_t scale = std::max(a.scale, b.scale);
  const auto left = CoefficientAt(a, scale);
  const auto right = CoefficientAt(b, scale);
  if (!left) return Sign(a);
  if (!right) return -Sign(b);
  return (*left > *right) - (*left < *right);
}

Numeric Negate(const Numeric& value) {
  return IsFinite(value) ? Numeric{-value.coefficient, value.scale} : Infinity(-Sign(value));
}

Result<Numeric> Add(const Numeric& a, const Numeric& b) {
  if (!IsFinite(a)) return IsFinite(b) || a.kind == b.kind ? a : kNaN;
  if (!IsFinite(b)) return b;
  const int32_t scale = std::max(a.scale, b.scale);
  const auto left = CoefficientAt(a, scale);
  const auto right = CoefficientAt(b, scale);
  Int128 sum = 0;
  if (left && right && !__builtin_add_overflow(*left, *right, &sum) &&
      FitsDigits(sum, kMaxDigits)) {
    return Numeric{sum, scale};
  }
  return (BigDecimal(a) + BigDecimal(b)).ToNumeric();
}

Result<Numeric> Subtract(const Numeric& a, const Numeric& b) { return Add(a, Negate(b)); }

Result<Numeric> Multiply(const Numeric& a, const Numeric& b) {
  if (!IsFinite(a) || !IsFinite(b)) return Infinity(Sign(a) * Sign(b));
  if (CountDigits(a.coefficient) + CountDigits(b.coefficient) <= kMaxDigits &&
      a.scale + b.scale <= kMaxNumericScale) {
    return Numeric{a.coefficient * b.coefficient, a.scale + b.scale};
  }
  return (BigDecimal(a) * BigDecimal(b)).ToNumeric();
}

int32_t QuotientScale(const Numeric& a, const Numeric& b, int32_t least_scale) {
  const auto [a_place, a_group] = LeadingGroup(a);
  const auto [b_place, b_group] = LeadingGroup(b);
  const int32_t place = a_place - b_place - (a_group <= b_group);
  return std::clamp(std::max(16 - 4 * place, least_scale), 0, 1000);
}

Result<Numeric> Divide(const Numeric& a, const Numeric& b) {
  return DivideToScale(a, b, QuotientScale(a, b, std::max(a.scale, b.scale)),
                       Rounding::kHalfAwayFromZero);
}

Result<Numeric> DivideTruncating(const Numeric& a, const Numeric& b) {
  return DivideToScale(a, b, 0, Rounding::kTowardZero);
}

Result<Numeric> Modulo(const Numeric& a, const Numeric& b) {
  if (IsNaN(a) || IsNaN(b)) return kNaN;
  if (Sign(b) == 0) return DivisionByZero();
  if (!IsFinite(a)) return kNaN;
  if (!IsFinite(b)) return a;
  const int32_t scale = std::max(a.scale, b.scale);
  const auto left = CoefficientAt(a, scale);
  const auto right = CoefficientAt(b, scale);
  if (left && right) return Numeric{*left % *right, scale};
  const BigDecimal dividend(a);
  const BigDecimal divisor(b);
  return (dividend - divisor * dividend.DividedBy(divisor, 0, Rounding::kTowardZero)).ToNumeric();
}

Int128 DivideRounding(Int128 dividend, Int128 divisor, Rounding rounding) {
  const Int128 quotient = dividend / divisor;
  const Int128 remainder = Abs(dividend - quotient * divisor);
  if (remainder == 0) return quotient;
  const bool negative = (dividend < 0) != (divisor < 0);
  const bool away = rounding == Rounding::kHalfAwayFromZero
                        ? remainder >= Abs(divisor) - remainder
                        : rounding == (negative ? Rounding::kFloor : Rounding::kCeiling);
  return quotient + (away ? (negative ? -1 : 1) : 0);
}

Result<Numeric> Round(const Numeric& value, int32_t scale, Rounding rounding) {
  if (!IsFinite(value)) return value;
  scale = std::clamp(scale, -kMaxNumericScale, kMaxNumericScale);
  if (scale >= value.scale) {
    if (value.coefficient != 0) {
      scale = std::min(scale, value.scale + kMaxDigits - CountDigits(value.coefficient));
    }
    return Numeric{*CoefficientAt(value, scale), scale};
  }
  if (scale < 0 || value.scale - scale > kMaxDigits) {
    return BigDecimal(value).Rounded(scale, rounding).ToNumeric();
  }
  return Numeric{DivideRounding(value.coefficient, kPowersOfTen[value.scale - scale], rounding),
                 scale};
}

Numeric TrimScale(Numeric value) {
  if (value.coefficient == 0) value.scale = 0;
  for (; value.scale > 0 && value.coefficient % 10 == 0; --value.scale) value.coefficient /= 10;
  return value;
}

Result<Int128> ToDecimal(const Numeric& value, Type type) {
  if (IsNaN(value)) {
    return Error(sqlstate::kFeatureNotSupported, "NaN is not supported in a numeric({},{})",
                 type.precision, int{type.scale});
  }
  const Numeric rounded = TRY(Round(value, type.scale));
  if (IsFinite(value) && rounded.scale == type.scale &&
      FitsDigits(rounded.coefficient, type.precision)) {
    return rounded.coefficient;
  }
  return Error(sqlstate::kNumericOutOfRange, "numeric field overflow")
      .WithHint(fmt::format(
          "A field with precision {}, scale {} must round to an absolute value less than 10^{}.",
          type.precision, int{type.scale}, type.precision - type.scale));
}

Numeric NumericFromBytes(Type type, std::string_view bytes) {
  switch (type.physical()) {
    case Physical::kInt16:
      return {FromBytes<int16_t>(bytes)};
    case Physical::kInt32:
      return {FromBytes<int32_t>(bytes)};
    case Physical::kInt64:
      return {FromBytes<int64_t>(bytes), type.scale};
    case Physical::kInt128:
      return {FromBytes<Int128>(bytes), type.scale};
    case Physical::kNumeric:
      return FromBytes<Numeric>(bytes);
    default:
      UNREACHABLE();
  }
}

}  // namespace colonnade
