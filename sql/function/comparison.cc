#include <algorithm>
#include <functional>

#include "base/types/datetime.h"
#include "base/types/numeric.h"
#include "base/types/type_name.h"
#include "base/types/utf8.h"
#include "base/vector/compare.h"
#include "sql/function/builtins.h"
#include "sql/function/kernel.h"
#include "sql/function/number/decimal_type.h"
#include "sql/function/resolve.h"

namespace colonnade::sql {
namespace {

using Arguments = std::span<const Argument>;

// Plans hold comparisons as nodes of their own with typed loops, and take only the types from here.
template <typename Holds>
Result<Vector> Comparison(const Call& call) {
  return MapRows(call,
                 [&](size_t row) { return Holds()(CompareRows(call[0], row, call[1], row), 0); });
}

// Whether a constant is exactly a value of the type.
bool FitsExactly(const Argument& constant, Type type) {
  if (constant.constant == nullptr || constant.constant->is_null()) return false;
  if (type.is(TypeId::kDate) && constant.type.is(TypeId::kTimestamp)) {
    return TimeOf(constant.constant->get<int64_t>()) == 0;
  }
  const std::optional<Numeric> value = ExactConstant(constant);
  if (!value || (!IsInteger(type) && !type.is_decimal())) return false;
  if (constant.type.is(TypeId::kUnknown) && !type.is_decimal()) return false;
  return TrimScale(*value).scale <= type.scale &&
         CastValue(*constant.constant, type, CastContext::kExplicit, {}).ok();
}

// A char(n) compares as it is held. The other side loses its trailing blanks by becoming one too.
Type TrimmedChar(const Argument& side, const Argument& other) {
  if (side.type.is(TypeId::kChar) && side.type.precision >= 0) return side.type;
  Type type = TypeId::kChar;
  type.precision = kMaxCharLength;
  if (side.constant != nullptr) {
    type.precision = std::max(
        {static_cast<int32_t>(CountCharacters(side.constant->bytes())), other.type.precision, 1});
  }
  return type;
}

// Finds the cheapest representation that both sides can share.
Status AlignSides(BoundFunction& bound, Arguments sides) {
  std::vector<Type>& types = bound.argument_types;
  if (!IsComparable(types[0])) {
    return Error(sqlstate::kUndefinedFunction, "values of type json cannot be compared");
  }
  for (const size_t side : {0, 1}) {
    if (sides[side].constant == nullptr && FitsExactly(sides[1 - side], sides[side].type)) {
      types = {sides[side].type, sides[side].type};
      return Ok();
    }
  }
  if (bound.function->parameters[0].type.is(TypeId::kChar)) {
    types = {TrimmedChar(sides[0], sides[1]), TrimmedChar(sides[1], sides[0])};
  } else if (IsFloat(types[0]) && types[0] != types[1]) {
    types = {TypeId::kDouble, TypeId::kDouble};
  } else if (types[0].is(TypeId::kNumeric)) {
    const std::optional<Type> left = DecimalTypeOf(sides[0]);
    const std::optional<Type> right = DecimalTypeOf(sides[1]);
    if (const auto both = left && right ? CoveringDecimal(*left, *right) : std::nullopt) {
      types = {UnlessRelabeling(sides[0], *both), UnlessRelabeling(sides[1], *both)};
    }
  }
  return Ok();
}

void DefineComparison(FunctionRegistry& registry, std::string_view symbol,
                      std::string_view description, Kernel kernel) {
  FunctionRegistry::Definition definition = registry.Define(symbol, description);
  for (const std::string_view type :
       {"bool",     "int2",   "int4",  "int8",   "numeric", "float4",    "float8",
        "text",     "bpchar", "bytea", "date",   "time",    "timestamp", "timestamptz",
        "interval", "uuid",   "jsonb", "record", "oid",     "\"char\"",  "anycompatiblearray"}) {
    definition.Add(fmt::format("{0}, {0} -> bool", type), kernel, AlignSides);
  }
  definition.Add("float4, float8 -> bool", kernel, AlignSides)
      .Add("float8, float4 -> bool", kernel, AlignSides);
}

template <int kSign>
Result<Vector> Extreme(const Call& call) {
  Vector result = Vector::Allocate(call.result_type, call.rows);
  for (size_t row = 0; row < call.rows; ++row) {
    Datum best;
    for (const Vector& argument : call.arguments) {
      const Datum datum = DatumAt(argument, row);
      if (datum && (!best || kSign * CompareBytes(call.result_type, *datum, *best) > 0))
        best = datum;
    }
    SetDatum(result, row, best);
  }
  return result;
}

template <bool kNull>
Result<Vector> CountNulls(const Call& call) {
  return MapRows(
      call,
      [&](size_t row) -> int32_t {
        return std::ranges::count(call.arguments, kNull,
                                  [&](const Vector& v) { return v.IsNull(row); });
      },
      false);
}

}  // namespace

void RegisterComparison(FunctionRegistry& registry) {
  DefineComparison(registry, "=", "Equal.", Comparison<std::equal_to<>>);
  DefineComparison(registry, "<>", "Not equal; also written !=.", Comparison<std::not_equal_to<>>);
  DefineComparison(registry, "<", "Less.", Comparison<std::less<>>);
  DefineComparison(registry, "<=", "Less or equal.", Comparison<std::less_equal<>>);
  DefineComparison(registry, ">", "Greater.", Comparison<std::greater<>>);
  DefineComparison(registry, ">=", "Greater or equal.", Comparison<std::greater_equal<>>);
  registry.Define("greatest", "The largest argument that is not NULL.", kAcceptsNulls)
      .Add("anycompatible... -> anycompatible", Extreme<1>);
  registry.Define("least", "The smallest argument that is not NULL.", kAcceptsNulls)
      .Add("anycompatible... -> anycompatible", Extreme<-1>);
  registry.Define("num_nulls", "How many arguments are NULL.", kAcceptsNulls)
      .Add("any... -> int4", CountNulls<true>);
  registry.Define("num_nonnulls", "How many arguments are not NULL.", kAcceptsNulls)
      .Add("any... -> int4", CountNulls<false>);
}

}  // namespace colonnade::sql
