// The parts of numeric.h that go through decimal digits.
#include <fast_float/fast_float.h>
#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <limits>

#include "base/types/ascii.h"
#include "base/types/numeric.h"

namespace colonnade {
namespace {

using Kind = Numeric::Kind;
constexpr int64_t kMaxDigits = Type::kMaxNumericDigits;

Result<Numeric> FromDigits(const DecimalText& number) {
  TRY(CheckRange(number));
  if (number.digits.empty()) return Numeric{0, std::max<int32_t>(number.scale, 0)};
  const auto size = static_cast<int64_t>(number.digits.size());
  if (size - number.scale > kMaxDigits) return NumericOverflow();
  const int64_t kept = std::min(size, kMaxDigits);
  Numeric value = {0, static_cast<int32_t>(number.scale - (size - kept))};
  for (int64_t i = 0; i < kept; ++i) {
    value.coefficient = value.coefficient * 10 + (number.digits[i] - '0');
  }
  if (kept < size && number.digits[kept] >= '5' &&
      ++value.coefficient == kPowersOfTen[kMaxDigits]) {
    if (value.scale == 0) return NumericOverflow();
    value = {value.coefficient / 10, value.scale - 1};
  }
  if (value.scale < 0) value = {value.coefficient * kPowersOfTen[-value.scale]};
  return number.negative ? Negate(value) : value;
}

}  // namespace

std::optional<DecimalText> ScanDecimal(std::string_view text) {
  DecimalText number = {.negative = ConsumeSign(text)};
  number.digits = ConsumeWhile(text, IsDigit);
  if (Consume(text, '.')) {
    const std::string_view decimals = ConsumeWhile(text, IsDigit);
    number.digits += decimals;
    number.scale = static_cast<int64_t>(decimals.size());
  }
  if (number.digits.empty()) return std::nullopt;
  if (Consume(text, 'e') || Consume(text, 'E')) {
    const int sign = ConsumeSign(text) ? -1 : 1;
    const std::string_view exponent = ConsumeWhile(text, IsDigit);
    if (exponent.empty()) return std::nullopt;
    number.scale -= sign * DigitsValue(exponent);
  }
  if (!text.empty()) return std::nullopt;
  number.digits.erase(0, number.digits.find_first_not_of('0'));
  if (number.digits.empty()) number.negative = false;
  return number;
}

Status CheckRange(const DecimalText& number) {
  constexpr int64_t kMaxWholeDigits = 131072;
  const int64_t whole_digits = static_cast<int64_t>(number.digits.size()) - number.scale;
  if (number.scale > kMaxNumericScale || whole_digits > kMaxWholeDigits) return NumericOverflow();
  return Ok();
}

void AppendDecimal(const DecimalText& number, std::string& out) {
  const std::string_view digits = number.digits;
  const auto scale = static_cast<size_t>(std::max<int64_t>(number.scale, 0));
  const size_t whole = digits.size() - std::min(digits.size(), scale);
  if (number.negative) out += '-';
  out += whole == 0 ? "0" : digits.substr(0, whole);
  if (number.scale < 0 && whole > 0) out.append(-number.scale, '0');
  if (scale == 0) return;
  out += '.';
  out.append(scale - (digits.size() - whole), '0').append(digits.substr(whole));
}

DecimalText DigitsOf(const Numeric& finite) {
  const Int128 coefficient = finite.coefficient;
  DecimalText number = {.negative = coefficient < 0, .scale = finite.scale};
  if (coefficient != 0)
    number.digits = fmt::to_string(coefficient < 0 ? -coefficient : coefficient);
  return number;
}

Result<Numeric> ParseNumeric(std::string_view text) {
  std::string_view rest = TrimSpace(text);
  if (const auto number = ScanDecimal(rest)) return FromDigits(*number);
  if (EqualsIgnoringCase(rest, "nan")) return Numeric{.kind = Kind::kNaN};
  const bool negative = ConsumeSign(rest);
  if (EqualsIgnoringCase(rest, "infinity") || EqualsIgnoringCase(rest, "inf")) {
    return Numeric{.kind = negative ? Kind::kMinusInfinity : Kind::kInfinity};
  }
  return Error(sqlstate::kInvalidTextRepresentation,
               "invalid input syntax for type numeric: \"{:.200}\"", text);
}

void AppendNumeric(const Numeric& value, std::string& out) {
  if (IsFinite(value)) return AppendDecimal(DigitsOf(value), out);
  out += IsNaN(value) ? "NaN" : Sign(value) > 0 ? "Infinity" : "-Infinity";
}

double ToDouble(const Numeric& value) {
  if (IsNaN(value)) return std::numeric_limits<double>::quiet_NaN();
  if (!IsFinite(value)) return Sign(value) * HUGE_VAL;
  // A double holds both of these exactly, so their quotient is rounded once.
  if (FitsDigits(value.coefficient, 15) && value.scale >= 0 && value.scale <= 18) {
    return static_cast<double>(static_cast<int64_t>(value.coefficient)) /
           static_cast<double>(static_cast<int64_t>(kPowersOfTen[value.scale]));
  }
  char text[64];
  const char* end = fmt::format_to(text, "{}e{}", value.coefficient, -value.scale);
  double nearest = 0;
  fast_float::from_chars(text, end, nearest);
  return nearest;
}

Result<Numeric> NumericFromDouble(double value, int significant_digits) {
  char text[32];
  const auto written =
      std::to_chars(text, std::end(text), value, std::chars_format::general, significant_digits);
  return ParseNumeric(std::isnan(value) ? "nan" : std::string_view(text, written.ptr));
}

}  // namespace colonnade
