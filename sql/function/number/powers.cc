#include "sql/function/number/powers.h"

#include <algorithm>
#include <cmath>

#include "base/types/big_decimal.h"
#include "sql/function/cast/convert.h"

namespace colonnade::sql {
namespace {

constexpr int32_t kWorkingDigits = 56;
constexpr int32_t kLeastDigits = 16;
constexpr int32_t kMaxResultScale = 1000;

BigDecimal Shortened(const BigDecimal& x) {
  return x.sign() == 0 ? x : x.Rounded(std::min(x.scale(), kWorkingDigits - x.exponent()));
}

BigDecimal Quotient(const BigDecimal& a, const BigDecimal& b) {
  return a.sign() == 0 ? a : a.DividedBy(b, kWorkingDigits - a.exponent() + b.exponent());
}

BigDecimal Exp(const BigDecimal& x) {
  // The series converges fast for a small fraction of x, and squaring makes up for that.
  const int halvings = std::max(std::ilogb(std::abs(x.ToDouble()) + 1e-9) + 7, 0);
  const BigDecimal small = x.DividedBy(Int128{1} << halvings, kWorkingDigits);
  BigDecimal sum = 1;
  BigDecimal term = small;
  for (int n = 2; term.sign() != 0; ++n) {
    sum = sum + term;
    term = (term * small).DividedBy(n, kWorkingDigits);
  }
  for (int i = 0; i < halvings; ++i) sum = Shortened(sum * sum);
  return sum;
}

// Also of a value beyond the range of a double.
double RoughLn(const Numeric& x) {
  const int32_t digits = CountDigits(x.coefficient) - 1;
  return std::log(std::abs(ToDouble({x.coefficient, digits}))) +
         (digits - x.scale) * std::log(10.0);
}

// Of the absolute value. What a double misses is so small that a few terms of the series find it.
BigDecimal Ln(const Numeric& x) {
  BigDecimal sum(static_cast<Int128>(RoughLn(x) * 1e12), 12);
  const BigDecimal excess = Shortened(BigDecimal(Sign(x) * x.coefficient, x.scale) * Exp(-sum)) - 1;
  BigDecimal power = excess;
  for (int n = 1; n <= 5; ++n) {
    sum = sum + Quotient(power, n);
    power = Shortened(-power * excess);
  }
  return sum;
}

// PostgreSQL's estimate of the power of ten of ln(x).
int32_t LnExponent(const Numeric& x) {
  if (Compare(x, {9, 1}) < 0 || Compare(x, {11, 1}) > 0) {
    return static_cast<int32_t>(std::log10(std::abs(RoughLn(x))));
  }
  const BigDecimal excess = BigDecimal(x) - 1;
  return excess.sign() == 0 ? 0 : excess.exponent();
}

int32_t ResultScale(int32_t exponent, int32_t least_scale) {
  return std::clamp(std::max(kLeastDigits - exponent, least_scale), 0, kMaxResultScale);
}

// `compute` gives a value whose natural logarithm is about `ln`; it is spared the hopeless cases.
template <typename Compute>
Result<Numeric> Bounded(double ln, int32_t scale, Compute compute) {
  if (ln > 100) return NumericOverflow();
  if (ln < -2400) return Numeric{0, scale};
  return compute().Rounded(scale).ToNumeric();
}

int32_t ExponentOfExp(double ln) {
  return static_cast<int32_t>(std::clamp(ln * 0.434294481903252, -2000.0, 2000.0));
}

BigDecimal WholePower(BigDecimal base, int64_t exponent) {
  BigDecimal power = 1;
  for (int64_t rest = std::abs(exponent); rest != 0; rest /= 2) {
    if (rest % 2 != 0) power = Shortened(power * base);
    if (rest > 1) base = Shortened(base * base);
  }
  return exponent < 0 ? Quotient(1, power) : power;
}

Result<Numeric> ByWayOfDouble(const Result<double>& result) {
  return NumericFromDouble(TRY(result));
}

}  // namespace

Result<double> FloatSqrt(double x) {
  if (x < 0)
    return Error(sqlstate::kInvalidPowerArgument, "cannot take square root of a negative number");
  return std::sqrt(x);
}

Result<double> FloatExp(double x) {
  const double result = std::exp(x);
  if (std::isfinite(x) && std::isinf(result)) return FloatOverflow();
  if (std::isfinite(x) && result == 0) return FloatUnderflow();
  return result;
}

Result<double> FloatLn(double x) {
  if (x <= 0) {
    return Error(sqlstate::kInvalidLogarithmArgument, "cannot take logarithm of {}",
                 x == 0 ? "zero" : "a negative number");
  }
  return std::log(x);
}

Result<double> FloatPower(double base, double exponent) {
  if (base == 0 && exponent < 0) {
    return Error(sqlstate::kInvalidPowerArgument, "zero raised to a negative power is undefined");
  }
  if (base < 0 && std::floor(exponent) < exponent) {
    return Error(sqlstate::kInvalidPowerArgument,
                 "a negative number raised to a non-integer power yields a complex result");
  }
  const double result = exponent == 2 ? base * base : std::pow(base, exponent);
  if (!std::isfinite(base) || !std::isfinite(exponent)) return result;
  if (std::isinf(result)) return FloatOverflow();
  if (result == 0 && base != 0) return FloatUnderflow();
  return result;
}

Result<Numeric> NumericSqrt(const Numeric& x) {
  if (Sign(x) < 0) return FloatSqrt(-1).error();
  if (!IsFinite(x)) return x;
  const int32_t groups = Sign(x) == 0 ? 0 : BigDecimal(x).exponent() >> 2;
  return BigDecimal(x).SquareRoot(ResultScale(2 * groups + 1, x.scale)).ToNumeric();
}

Result<Numeric> NumericExp(const Numeric& x) {
  if (!IsFinite(x)) return Sign(x) < 0 ? Numeric{} : x;
  const double ln = ToDouble(x);
  return Bounded(ln, ResultScale(ExponentOfExp(ln), x.scale), [&] { return Exp(BigDecimal(x)); });
}

Result<Numeric> NumericLn(const Numeric& x) {
  if (IsNaN(x)) return x;
  TRY(FloatLn(Sign(x)));
  if (!IsFinite(x)) return x;
  return Ln(x).Rounded(ResultScale(LnExponent(x), x.scale)).ToNumeric();
}

Result<Numeric> NumericLog(const Numeric& base, const Numeric& x) {
  if (IsNaN(base) || IsNaN(x)) return IsNaN(x) ? x : base;
  TRY(FloatLn(std::min(Sign(base), Sign(x))));
  if (!IsFinite(base)) return IsFinite(x) ? Numeric{} : Numeric{.kind = Numeric::Kind::kNaN};
  if (!IsFinite(x)) return x;
  if (Compare(base, {1}) == 0) return DivisionByZero();
  const int32_t scale =
      ResultScale(LnExponent(x) - LnExponent(base), std::max(base.scale, x.scale));
  static const BigDecimal& ln_of_ten = *new BigDecimal(Ln({10}));
  return Ln(x).DividedBy(Compare(base, {10}) == 0 ? ln_of_ten : Ln(base), scale).ToNumeric();
}

Result<Numeric> NumericPower(const Numeric& base, const Numeric& exponent) {
  const double rough = ToDouble(exponent);
  if (!IsFinite(base) || !IsFinite(exponent))
    return ByWayOfDouble(FloatPower(ToDouble(base), rough));
  const Numeric trimmed = TrimScale(exponent);
  TRY(FloatPower(Sign(base), Sign(exponent) * (trimmed.scale == 0 ? 1 : 0.5)));
  const bool whole = trimmed.scale == 0 && std::abs(rough) < 0x1p31;
  if (Sign(base) == 0) {
    return Round({Sign(exponent) == 0}, whole ? ResultScale(0, base.scale) : kLeastDigits);
  }
  if (whole) {
    return Bounded(RoughLn(base) * rough, ResultScale(0, base.scale),
                   [&] { return WholePower(BigDecimal(base), static_cast<int64_t>(rough)); });
  }
  const BigDecimal ln = Ln(base) * BigDecimal(exponent);
  const bool negative = Sign(base) < 0 && trimmed.coefficient % 2 != 0;
  const int32_t scale =
      ResultScale(ExponentOfExp(ln.ToDouble()), std::max(base.scale, exponent.scale));
  return Bounded(ln.ToDouble(), scale, [&] { return negative ? -Exp(ln) : Exp(ln); });
}

}  // namespace colonnade::sql
