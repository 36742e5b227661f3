#include <algorithm>
#include <cmath>

#include "base/types/big_decimal.h"
#include "base/types/numeric.h"
#include "base/types/text_output.h"
#include "sql/function/builtins.h"
#include "sql/function/cast/convert.h"
#include "sql/function/dense.h"

namespace colonnade::sql {
namespace {

template <Rounding kRounding>
double RoundFloat(double x) {
  if (kRounding == Rounding::kHalfAwayFromZero) return std::rint(x);  // Floats round ties to even.
  if (kRounding == Rounding::kTowardZero) return std::trunc(x);
  return kRounding == Rounding::kFloor ? std::floor(x) : std::ceil(x);
}

// Rounds the digits that the value prints with, so that 2.675 becomes 2.68.
template <Rounding kRounding>
Result<double> RoundFloatTo(double x, int32_t scale) {
  if (!std::isfinite(x) || x == 0) return x;
  std::string text;
  AppendDouble(x, text);
  const DecimalText number = *ScanDecimal(text);
  if (scale >= number.scale) return x;
  const BigDecimal exact(TRY(ParseNumeric(number.digits)).coefficient,
                         static_cast<int32_t>(number.scale));
  const double rounded = exact.Rounded(std::max(scale, -400), kRounding).ToDouble();
  if (std::isinf(rounded)) return FloatOverflow();
  return number.negative && rounded != 0 ? -rounded : rounded;
}

template <Rounding kRounding>
Result<Vector> RoundExact(const Call& call) {
  const Type type = call[0].type();
  const auto round = [&](size_t row) {
    return Round(NumericFromBytes(type, *DatumAt(call[0], row)),
                 ArgumentOr<int32_t>(call, 1, row, 0), kRounding);
  };
  if (!call.result_type.is_decimal()) return MapRows(call, round);
  const auto as = [&]<typename T>(T) {
    return MapRows(
        call, [&](size_t row) -> Result<T> { return static_cast<T>(TRY(round(row)).coefficient); });
  };
  return call.result_type.physical() == Physical::kInt64 ? as(int64_t{}) : as(Int128{});
}

// A numeric(p,s) that is rounded to a constant number of decimals is again a numeric(p,s).
Status TrackScale(BoundFunction& bound, std::span<const Argument> arguments) {
  const Type type = arguments[0].type;
  if (!type.is_decimal()) return Ok();
  bound.argument_types[0] = type;
  int32_t scale = 0;
  if (arguments.size() > 1) {
    const Value* given = arguments[1].constant;
    if (given == nullptr || given->is_null() || !given->type().is(TypeId::kInteger)) return Ok();
    scale = given->get<int32_t>();
  }
  const int64_t digits = int64_t{type.precision} - type.scale + scale + (scale < type.scale);
  if (scale >= 0 && digits <= Type::kMaxNumericDigits) {
    bound.result_type = Type::Decimal(static_cast<int32_t>(digits), static_cast<int8_t>(scale));
  }
  return Ok();
}

template <Rounding kRounding>
FunctionRegistry::Definition DefineRounding(FunctionRegistry::Definition definition) {
  definition
      .Add("float8 -> float8",
           [](const Call& call) {
             return MapDense<double, double>(call,
                                             [](double x) { return RoundFloat<kRounding>(x); });
           })
      .Add("numeric -> numeric", RoundExact<kRounding>, TrackScale);
  if (kRounding == Rounding::kFloor || kRounding == Rounding::kCeiling) return definition;
  definition.Add("numeric, int4 -> numeric", RoundExact<kRounding>, TrackScale)
      .Add("float8, int4 -> float8", Scalar<RoundFloatTo<kRounding>>);
  // Without these an integer would prefer the double's overload, which PostgreSQL does not have.
  for (const std::string_view type : {"int2", "int4", "int8"}) {
    definition.Add(fmt::format("{}, int4 -> numeric", type), RoundExact<kRounding>);
  }
  return definition;
}

Status CheckBuckets(bool any_nan, bool bounds_finite, bool bounds_differ, int32_t count) {
  if (count > 0 && !any_nan && bounds_finite && bounds_differ) return Ok();
  return Error(sqlstate::kInvalidWidthBucketArgument, "{}",
               count <= 0       ? "count must be greater than zero"
               : any_nan        ? "operand, lower bound, and upper bound cannot be NaN"
               : !bounds_finite ? "lower and upper bounds must be finite"
                                : "lower bound cannot equal upper bound");
}

Result<int32_t> BucketAfter(int32_t count) {
  if (count == std::numeric_limits<int32_t>::max()) return OutOfRange(TypeId::kInteger);
  return count + 1;
}

Result<int32_t> FloatBucket(double x, double first, double last, int32_t count) {
  TRY(CheckBuckets(std::isnan(x) || std::isnan(first) || std::isnan(last),
                   std::isfinite(first) && std::isfinite(last), first != last, count));
  if (first < last ? x < first : x > first) return 0;
  if (first < last ? x >= last : x <= last) return BucketAfter(count);
  double before = count * (x - first) / (last - first);
  if (!std::isfinite(before)) before = count * ((x / 2 - first / 2) / (last / 2 - first / 2));
  return BucketAfter(static_cast<int32_t>(before));
}

Result<int32_t> NumericBucket(const Numeric& x, const Numeric& first, const Numeric& last,
                              int32_t count) {
  const int direction = Compare(last, first);
  TRY(CheckBuckets(IsNaN(x) || IsNaN(first) || IsNaN(last), IsFinite(first) && IsFinite(last),
                   direction != 0, count));
  if (Compare(x, first) * direction < 0) return 0;
  if (Compare(x, last) * direction >= 0) return BucketAfter(count);
  const BigDecimal before =
      ((BigDecimal(x) - BigDecimal(first)) * count)
          .DividedBy(BigDecimal(last) - BigDecimal(first), 0, Rounding::kFloor);
  return static_cast<int32_t>(before.ToDouble()) + 1;
}

std::optional<int32_t> ScaleOf(const Numeric& x) {
  return IsFinite(x) ? std::optional(x.scale) : std::nullopt;
}

}  // namespace

void RegisterRounding(FunctionRegistry& registry) {
  DefineRounding<Rounding::kHalfAwayFromZero>(registry.Define(
      "round", "The nearest whole number, or the nearest with the given number of decimals."));
  DefineRounding<Rounding::kTowardZero>(registry.Define(
      "trunc", "The number without its decimals, or with only the given number of them."));
  DefineRounding<Rounding::kFloor>(
      registry.Define("floor", "The largest whole number that is not above it."));
  DefineRounding<Rounding::kCeiling>(
      registry.Define("ceil", "The smallest whole number that is not below it."))
      .Alias("ceiling");
  registry.Define("sign", "-1, 0 or 1.")
      .Add("float8 -> float8", Scalar<[](double x) -> double { return (x > 0) - (x < 0); }>)
      .Add("numeric -> numeric",
           Scalar<[](const Numeric& x) { return IsNaN(x) ? x : Numeric{Sign(x)}; }>);
  registry
      .Define("width_bucket",
              "Which of n equal buckets between two bounds holds x; 0 or n + 1 outside them.")
      .Add("float8, float8, float8, int4 -> int4", Scalar<FloatBucket>)
      .Add("numeric, numeric, numeric, int4 -> int4", Scalar<NumericBucket>);
  registry.Define("scale", "The number of decimals.").Add("numeric -> int4", Scalar<ScaleOf>);
  registry.Define("min_scale", "The number of decimals without trailing zeros.")
      .Add("numeric -> int4", Scalar<[](const Numeric& x) { return ScaleOf(TrimScale(x)); }>);
  registry.Define("trim_scale", "The number without trailing zero decimals.")
      .Add("numeric -> numeric", Scalar<TrimScale>);
}

}  // namespace colonnade::sql
