#include "sql/function/number/decimal_arithmetic.h"

#include <algorithm>

#include "base/types/numeric.h"
#include "sql/function/dense.h"
#include "sql/function/number/decimal_type.h"

namespace colonnade::sql {
namespace {

constexpr int32_t kMaxDigits = Type::kMaxNumericDigits;

// A result that may pass 38 digits fails then, where a plain numeric would give up decimals. So it
// stays an integer only if its scale leaves ample room for the whole part.
constexpr int32_t kMaxScaleAtRisk = 10;

// Junk in NULL rows may overflow, so the arithmetic is unsigned.
template <typename T>
using Bits = std::conditional_t<sizeof(T) == 8, uint64_t, UInt128>;

constexpr auto kExplainOverflow = [](auto, auto) { return NumericOverflow(); };

template <typename T, int kSign>
Result<Vector> AddDecimals(const Call& call) {
  return CombineDense<T, T, T>(
      call,
      [](T a, T b, Fault& fault) {
        const auto sum =
            static_cast<T>(kSign > 0 ? Bits<T>(a) + Bits<T>(b) : Bits<T>(a) - Bits<T>(b));
        // A sum that wraps around still lands beyond 38 digits.
        if constexpr (sizeof(T) > 8) fault |= !FitsDigits(sum, kMaxDigits);
        return sum;
      },
      kExplainOverflow);
}

template <typename Out, typename Left, typename Right>
Result<Vector> MultiplyDecimals(const Call& call) {
  return CombineDense<Out, Left, Right>(
      call,
      [](Left a, Right b, Fault& fault) -> Out {
        if constexpr (sizeof(Out) == 8) {
          return static_cast<Out>(Bits<Out>(a) * Bits<Out>(b));
        } else {
          if (a == static_cast<int64_t>(a) && b == static_cast<int64_t>(b)) [[likely]] {
            return Int128{static_cast<int64_t>(a)} * static_cast<int64_t>(b);
          }
          Int128 product = 0;
          fault |= __builtin_mul_overflow(Int128{a}, Int128{b}, &product) ||
                   !FitsDigits(product, kMaxDigits);
          return product;
        }
      },
      kExplainOverflow);
}

bool IsNarrow(Type type) { return type.physical() == Physical::kInt64; }

std::optional<Type> ResultType(int32_t digits, int32_t scale) {
  if (digits > kMaxDigits && scale > kMaxScaleAtRisk) return std::nullopt;
  return Type::Decimal(std::min(digits, kMaxDigits), static_cast<int8_t>(scale));
}

template <int kSign>
Status RefineSum(BoundFunction& bound, std::span<const Argument> arguments) {
  const std::optional<Type> left = DecimalTypeOf(arguments[0]);
  const std::optional<Type> right = DecimalTypeOf(arguments[1]);
  const std::optional<Type> both = left && right ? CoveringDecimal(*left, *right) : std::nullopt;
  const std::optional<Type> sum =
      both ? ResultType(both->precision + 1, both->scale) : std::nullopt;
  if (!sum) return Ok();
  bound.argument_types = {UnlessRelabeling(arguments[0], *sum),
                          UnlessRelabeling(arguments[1], *sum)};
  bound.result_type = *sum;
  bound.kernel = IsNarrow(*sum) ? AddDecimals<int64_t, kSign> : AddDecimals<Int128, kSign>;
  return Ok();
}

}  // namespace

Status AddAsDecimals(BoundFunction& bound, std::span<const Argument> arguments) {
  return RefineSum<1>(bound, arguments);
}

Status SubtractAsDecimals(BoundFunction& bound, std::span<const Argument> arguments) {
  return RefineSum<-1>(bound, arguments);
}

Status MultiplyAsDecimals(BoundFunction& bound, std::span<const Argument> arguments) {
  const std::optional<Type> left = DecimalTypeOf(arguments[0]);
  const std::optional<Type> right = DecimalTypeOf(arguments[1]);
  if (!left || !right) return Ok();
  const auto product = ResultType(left->precision + right->precision, left->scale + right->scale);
  if (!product) return Ok();
  bound.argument_types = {*left, *right};
  bound.result_type = *product;
  constexpr Kernel kWide[2][2] = {
      {MultiplyDecimals<Int128, Int128, Int128>, MultiplyDecimals<Int128, Int128, int64_t>},
      {MultiplyDecimals<Int128, int64_t, Int128>, MultiplyDecimals<Int128, int64_t, int64_t>}};
  bound.kernel = IsNarrow(*product) ? MultiplyDecimals<int64_t, int64_t, int64_t>
                                    : kWide[IsNarrow(*left)][IsNarrow(*right)];
  return Ok();
}

}  // namespace colonnade::sql
