#include <algorithm>
#include <cmath>
#include <limits>

#include "base/types/numeric.h"
#include "base/types/text_input.h"
#include "base/types/type_name.h"
#include "sql/function/cast/convert.h"
#include "sql/function/dense.h"

namespace colonnade::sql {
namespace {

// For integers and numeric(p,s).
template <typename Visitor>
Result<Vector> VisitScaled(Type type, Visitor visit) {
  switch (type.physical()) {
    case Physical::kInt16:
      return visit(int16_t{});
    case Physical::kInt32:
      return visit(int32_t{});
    case Physical::kInt64:
      return visit(int64_t{});
    default:
      return visit(Int128{});
  }
}

// The least and the largest coefficient of an integer type or a numeric(p,s).
std::pair<Int128, Int128> RangeOf(Type type) {
  if (type.is_decimal())
    return {1 - kPowersOfTen[type.precision], kPowersOfTen[type.precision] - 1};
  const Int128 half = Int128{1} << (8 * WidthOf(type.physical()) - 1);
  return {-half, half - 1};
}

Result<Int128> ToCoefficient(const Numeric& value, Type to) {
  if (to.is_decimal()) return ToDecimal(value, to);
  if (!IsFinite(value)) {
    return Error(sqlstate::kFeatureNotSupported, "cannot convert {} to {}",
                 IsNaN(value) ? "NaN" : "infinity", TypeName(to));
  }
  const Int128 whole = TRY(Round(value, 0)).coefficient;
  const auto [least, largest] = RangeOf(to);
  if (whole < least || whole > largest) return OutOfRange(to);
  return whole;
}

// To a scale that is no smaller.
template <typename From, typename To>
Result<Vector> ScaleUp(const Call& call) {
  const Type from = call[0].type();
  const Type to = call.result_type;
  const Int128 factor = kPowersOfTen[to.scale - from.scale];
  const auto least = static_cast<From>(std::max(RangeOf(to).first / factor, RangeOf(from).first));
  const auto largest =
      static_cast<From>(std::min(RangeOf(to).second / factor, RangeOf(from).second));
  using Bits = std::conditional_t<sizeof(To) == 16, UInt128,
                                  std::conditional_t<sizeof(To) == 8, uint64_t, uint32_t>>;
  return MapDense<To, From>(
      call,
      [=, factor = static_cast<Bits>(factor)](From value, Fault& fault) {
        fault |= (value < least) | (value > largest);
        return static_cast<To>(static_cast<Bits>(value) * factor);
      },
      [&](From value) { return Error(ToCoefficient({value, from.scale}, to).error()); });
}

// `read(row)` gives a Result<Numeric>.
template <typename Read>
Result<Vector> FromNumerics(const Call& call, Read read) {
  const Type to = call.result_type;
  if (to == Type(TypeId::kNumeric)) return MapRows(call, read);
  return VisitScaled(to, [&]<typename To>(To) {
    return MapRows(call, [&](size_t row) -> Result<To> {
      return static_cast<To>(TRY(ToCoefficient(TRY(read(row)), to)));
    });
  });
}

Result<Vector> FromExact(const Call& call) {
  const Type from = call[0].type();
  const Type to = call.result_type;
  const auto read = [&](size_t row) { return NumericFromBytes(from, *DatumAt(call[0], row)); };
  if (to.id == TypeId::kDouble)
    return MapRows(call, [&](size_t row) { return ToDouble(read(row)); });
  if (to.id == TypeId::kReal) {
    // By way of a double it would be rounded twice.
    return MapRows(call, [&](size_t row) {
      std::string text;
      AppendNumeric(read(row), text);
      return ParseValue(text, to);
    });
  }
  return FromNumerics(call, [&](size_t row) -> Result<Numeric> { return read(row); });
}

template <typename From>
Result<Vector> FromScaled(const Call& call) {
  const Type from = call[0].type();
  const Type to = call.result_type;
  if (to == Type(TypeId::kNumeric)) {
    return MapDense<Numeric, From>(call, [=](From value) { return Numeric{value, from.scale}; });
  }
  if (!IsFloat(to)) {
    if (to.scale < from.scale) return FromExact(call);
    return VisitScaled(to, [&]<typename To>(To) { return ScaleUp<From, To>(call); });
  }
  if (to.id == TypeId::kReal) {
    if (from.scale > 0) return FromExact(call);
    return Map(call, [](From value) { return static_cast<float>(value); });
  }
  if (from.scale == 0)
    return MapDense<double, From>(call, [](From value) { return static_cast<double>(value); });
  return Map(call, [=](From value) { return ToDouble({value, from.scale}); });
}

template <typename From>
Result<Vector> FromFloat(const Call& call) {
  const Type to = call.result_type;
  if (to.id == TypeId::kDouble)
    return MapDense<double, From>(call, [](From value) { return value; });
  if (to.id == TypeId::kReal) {
    return Map(call, [](From value) -> Result<float> {
      const auto narrow = static_cast<float>(value);
      if (std::isinf(narrow) && !std::isinf(value)) return FloatOverflow();
      if (narrow == 0 && value != 0) return FloatUnderflow();
      return narrow;
    });
  }
  if (to.id == TypeId::kNumeric) {
    return FromNumerics(call, [values = Operand<From>(call[0])](size_t row) {
      return NumericFromDouble(values[row], std::numeric_limits<From>::digits10);
    });
  }
  const auto least = static_cast<double>(RangeOf(to).first);
  return VisitScaled(to, [&]<typename To>(To) {
    return Map(call, [&](From value) -> Result<To> {
      const double whole = std::rint(value);
      if (!(whole >= least && whole < -least)) return OutOfRange(to);
      return static_cast<To>(whole);
    });
  });
}

}  // namespace

Error OutOfRange(Type type) {
  return {sqlstate::kNumericOutOfRange, "{} out of range", TypeName(type)};
}

Error FloatOverflow() { return {sqlstate::kNumericOutOfRange, "value out of range: overflow"}; }

Error FloatUnderflow() { return {sqlstate::kNumericOutOfRange, "value out of range: underflow"}; }

Result<Vector> ConvertNumber(const Call& call) {
  const Type from = call[0].type();
  if (from.id == TypeId::kReal) return FromFloat<float>(call);
  if (from.id == TypeId::kDouble) return FromFloat<double>(call);
  if (from.physical() == Physical::kNumeric) return FromExact(call);
  return VisitScaled(from, [&]<typename From>(From) { return FromScaled<From>(call); });
}

}  // namespace colonnade::sql
