#include "sql/function/number/decimal_type.h"

#include <algorithm>

#include "base/types/numeric.h"
#include "base/types/text_input.h"
#include "base/types/type_name.h"
#include "sql/function/resolve.h"

namespace colonnade::sql {
namespace {

std::optional<Type> DecimalTypeOf(const Numeric& value) {
  const int32_t digits = std::max({CountDigits(value.coefficient), value.scale, 1});
  if (digits > Type::kMaxNumericDigits) return std::nullopt;
  return Type::Decimal(digits, static_cast<int8_t>(value.scale));
}

}  // namespace

std::optional<Numeric> ExactConstant(const Argument& argument) {
  if (argument.constant == nullptr || argument.constant->is_null()) return std::nullopt;
  const std::string& bytes = argument.constant->bytes();
  const bool literal = argument.type.is(TypeId::kUnknown);
  if (!literal && !IsInteger(argument.type) && !argument.type.is(TypeId::kNumeric))
    return std::nullopt;
  const Result<Numeric> value =
      literal ? ParseNumeric(bytes) : NumericFromBytes(argument.type, bytes);
  return value.ok() && IsFinite(*value) ? std::optional(*value) : std::nullopt;
}

std::optional<Type> DecimalTypeOf(const Argument& argument) {
  if (const std::optional<Numeric> value = ExactConstant(argument)) return DecimalTypeOf(*value);
  if (argument.type.is_decimal()) return argument.type;
  if (argument.type.is(TypeId::kSmallint)) return Type::Decimal(5, 0);
  if (argument.type.is(TypeId::kInteger)) return Type::Decimal(10, 0);
  if (argument.type.is(TypeId::kBigint)) return Type::Decimal(19, 0);
  return std::nullopt;
}

std::optional<Type> CoveringDecimal(Type a, Type b) {
  const int8_t scale = std::max(a.scale, b.scale);
  const int32_t digits = std::max(a.precision - a.scale, b.precision - b.scale) + scale;
  if (digits > Type::kMaxNumericDigits) return std::nullopt;
  return Type::Decimal(digits, scale);
}

Type UnlessRelabeling(const Argument& argument, Type wanted) {
  const Type given = argument.type;
  const bool alike =
      given.is_decimal() && given.scale == wanted.scale && given.physical() == wanted.physical();
  return alike ? given : wanted;
}

Result<Value> NumberLiteral(std::string_view text) {
  const Result<Numeric> exact = ParseNumeric(text);
  // One such as 1e100 is too large for a numeric here, and is hardly ever meant to be exact.
  if (!exact.ok() && text.find_first_of("eE") != std::string_view::npos) {
    return ParseValue(text, TypeId::kDouble);
  }
  const Numeric value = TRY(exact);
  const Int128 whole = value.coefficient;
  if (text.find_first_of(".eE") == std::string_view::npos) {
    if (whole == static_cast<int32_t>(whole)) return Value::Integer(static_cast<int32_t>(whole));
    if (whole == static_cast<int64_t>(whole)) return Value::Bigint(static_cast<int64_t>(whole));
  }
  return ParseValue(text, DecimalTypeOf(value).value_or(TypeId::kNumeric));
}

}  // namespace colonnade::sql
