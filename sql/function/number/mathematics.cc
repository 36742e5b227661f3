#include <cmath>
#include <limits>
#include <numbers>

#include "base/types/numeric.h"
#include "sql/function/builtins.h"
#include "sql/function/cast/convert.h"
#include "sql/function/kernel.h"
#include "sql/function/number/powers.h"

namespace colonnade::sql {
namespace {

constexpr double kRadiansPerDegree = 0.0174532925199432957692;
using FloatFunction = double (*)(double);

// Fails outside the function's domain.
Result<Vector> MapInDomain(const Call& call, FloatFunction function) {
  return Map(call, [=](double x) -> Result<double> {
    const double result = function(x);
    if (!std::isnan(result) || std::isnan(x)) return result;
    return Error(sqlstate::kNumericOutOfRange, "input is out of range");
  });
}

template <FloatFunction kFunction>
Result<Vector> InDomain(const Call& call) {
  return MapInDomain(call, kFunction);
}

// Reduced in degrees and computed with spare digits, so that sind(30) is exactly 0.5.
long double SineOfDegrees(long double degrees) {
  long double reduced = std::remainder(degrees, 360.0L);
  if (std::abs(reduced) > 90) reduced = std::copysign(180.0L, reduced) - reduced;
  return std::sin(reduced * (std::numbers::pi_v<long double> / 180));
}
long double CosineOfDegrees(long double degrees) {
  return SineOfDegrees(90 - std::abs(std::remainder(degrees, 360.0L)));
}
double InDegrees(long double radians) {
  return static_cast<double>(radians * (180 / std::numbers::pi_v<long double>));
}

Result<double> Rescaled(double x, double result) {
  if (std::isinf(result) && !std::isinf(x)) return FloatOverflow();
  if (result == 0 && x != 0) return FloatUnderflow();
  return result;
}

Int128 Gcd(Int128 a, Int128 b) {
  while (b != 0) a = std::exchange(b, a % b);
  return a < 0 ? -a : a;
}

template <typename T, bool kMultiple>
Result<T> GcdOrLcm(T a, T b) {
  Int128 result = Gcd(a, b);
  if (kMultiple && result != 0) result = a / result * b * ((a < 0) != (b < 0) ? -1 : 1);
  if (result > std::numeric_limits<T>::max())
    return OutOfRange(sizeof(T) == 4 ? TypeId::kInteger : TypeId::kBigint);
  return static_cast<T>(result);
}

Result<Numeric> Factorial(int64_t n) {
  if (n < 0)
    return Error(sqlstate::kNumericOutOfRange, "factorial of a negative number is undefined");
  Numeric product = {1};
  for (int64_t factor = 2; factor <= n; ++factor) product = TRY(Multiply(product, {factor}));
  return product;
}

template <typename T>
void DefineBitwise(FunctionRegistry& registry, std::string_view type) {
  const std::string binary = fmt::format("{0}, {0} -> {0}", type);
  const std::string shift = fmt::format("{0}, int4 -> {0}", type);
  constexpr int kShiftMask = sizeof(T) == 8 ? 63 : 31;
  registry.Define("&", "Bitwise and.").Add(binary, Scalar<[](T a, T b) -> T { return a & b; }>);
  registry.Define("|", "Bitwise or.").Add(binary, Scalar<[](T a, T b) -> T { return a | b; }>);
  registry.Define("#", "Bitwise exclusive or.")
      .Add(binary, Scalar<[](T a, T b) -> T { return a ^ b; }>);
  registry.Define("~", "Bitwise not.")
      .Add(fmt::format("{0} -> {0}", type), Scalar<[](T a) -> T { return ~a; }>);
  registry.Define("<<", "The bits shifted left.")
      .Add(shift, Scalar<[](T a, int32_t n) -> T { return a << (n & kShiftMask); }>);
  registry.Define(">>", "The bits shifted right.")
      .Add(shift, Scalar<[](T a, int32_t n) -> T { return a >> (n & kShiftMask); }>);
}

void DefinePowers(FunctionRegistry& registry) {
  registry.Define("sqrt", "The square root.")
      .Add("float8 -> float8", Scalar<FloatSqrt>)
      .Alias("|/")
      .Add("numeric -> numeric", Scalar<NumericSqrt>);
  registry.Define("cbrt", "The cube root.")
      .Add("float8 -> float8", InDomain<std::cbrt>)
      .Alias("||/");
  registry.Define("power", "The first number raised to the second.")
      .Add("float8, float8 -> float8", Scalar<FloatPower>)
      .Add("numeric, numeric -> numeric", Scalar<NumericPower>)
      .Alias("pow")
      .Alias("^");
  registry.Define("exp", "e raised to the number.")
      .Add("float8 -> float8", Scalar<FloatExp>)
      .Add("numeric -> numeric", Scalar<NumericExp>);
  registry.Define("ln", "The natural logarithm.")
      .Add("float8 -> float8", Scalar<FloatLn>)
      .Add("numeric -> numeric", Scalar<NumericLn>);
  registry.Define("log", "The logarithm to base 10.")
      .Add("float8 -> float8", Scalar<[](double x) { return x > 0 ? std::log10(x) : FloatLn(x); }>)
      .Add("numeric -> numeric", Scalar<[](const Numeric& x) { return NumericLog({10}, x); }>)
      .Alias("log10");
  registry.Define("log", "The logarithm of the second number to the base of the first.")
      .Add("numeric, numeric -> numeric", Scalar<NumericLog>);
}

void DefineTrigonometry(FunctionRegistry& registry) {
  const auto define = [&](std::string_view name, std::string_view description, Kernel kernel) {
    registry.Define(name, description).Add("float8 -> float8", kernel);
  };
  registry.Define("pi", "The ratio of a circle's circumference to its diameter.")
      .Add("-> float8", Scalar<[] { return std::numbers::pi; }>);
  define("degrees", "Radians as degrees.",
         Scalar<[](double x) { return Rescaled(x, x / kRadiansPerDegree); }>);
  define("radians", "Degrees as radians.",
         Scalar<[](double x) { return Rescaled(x, x * kRadiansPerDegree); }>);
  define("sin", "The sine of radians.", InDomain<std::sin>);
  define("cos", "The cosine of radians.", InDomain<std::cos>);
  define("tan", "The tangent of radians.", InDomain<std::tan>);
  define("cot", "The cotangent of radians.", InDomain<+[](double x) { return 1 / std::tan(x); }>);
  define("asin", "The inverse sine, in radians.", InDomain<std::asin>);
  define("acos", "The inverse cosine, in radians.", InDomain<std::acos>);
  define("atan", "The inverse tangent, in radians.", InDomain<std::atan>);
  registry.Define("atan2", "The angle of the point (x, y), given as y and x, in radians.")
      .Add("float8, float8 -> float8", Scalar<[](double y, double x) { return std::atan2(y, x); }>);
  define("sind", "The sine of degrees.",
         InDomain<+[](double x) -> double { return SineOfDegrees(x); }>);
  define("cosd", "The cosine of degrees.",
         InDomain<+[](double x) -> double { return CosineOfDegrees(x); }>);
  define("tand", "The tangent of degrees.",
         InDomain<+[](double x) -> double { return SineOfDegrees(x) / CosineOfDegrees(x) + 0; }>);
  define("cotd", "The cotangent of degrees.",
         InDomain<+[](double x) -> double { return CosineOfDegrees(x) / SineOfDegrees(x) + 0; }>);
  define("asind", "The inverse sine, in degrees.",
         InDomain<+[](double x) { return InDegrees(asinl(x)); }>);
  define("acosd", "The inverse cosine, in degrees.",
         InDomain<+[](double x) { return InDegrees(acosl(x)); }>);
  define("atand", "The inverse tangent, in degrees.",
         InDomain<+[](double x) { return InDegrees(atanl(x)); }>);
  registry.Define("atan2d", "The angle of the point (x, y), given as y and x, in degrees.")
      .Add("float8, float8 -> float8",
           Scalar<[](double y, double x) { return InDegrees(atan2l(y, x)); }>);
  define("sinh", "The hyperbolic sine.", InDomain<std::sinh>);
  define("cosh", "The hyperbolic cosine.", InDomain<std::cosh>);
  define("tanh", "The hyperbolic tangent.", InDomain<std::tanh>);
  define("asinh", "The inverse hyperbolic sine.", InDomain<std::asinh>);
  define("acosh", "The inverse hyperbolic cosine.", InDomain<std::acosh>);
  define("atanh", "The inverse hyperbolic tangent.", InDomain<std::atanh>);
}

}  // namespace

void RegisterMathematics(FunctionRegistry& registry) {
  DefinePowers(registry);
  registry.Define("div", "The quotient without its decimals.")
      .Add("numeric, numeric -> numeric", Scalar<DivideTruncating>);
  registry.Define("gcd", "The greatest common divisor.")
      .Add("int4, int4 -> int4", Scalar<GcdOrLcm<int32_t, false>>)
      .Add("int8, int8 -> int8", Scalar<GcdOrLcm<int64_t, false>>);
  registry.Define("lcm", "The least common multiple.")
      .Add("int4, int4 -> int4", Scalar<GcdOrLcm<int32_t, true>>)
      .Add("int8, int8 -> int8", Scalar<GcdOrLcm<int64_t, true>>);
  registry.Define("factorial", "The product of the numbers from 1 to n.")
      .Add("int8 -> numeric", Scalar<Factorial>);
  registry.Define("random", "A random number from 0 up to 1. Not for secrets.", kVolatile)
      .Add("-> float8", [](const Call& call) {
        return Map(call, [&] { return call.context.random().Fraction(); });
      });
  DefineTrigonometry(registry);
  DefineBitwise<int16_t>(registry, "int2");
  DefineBitwise<int32_t>(registry, "int4");
  DefineBitwise<int64_t>(registry, "int8");
}

}  // namespace colonnade::sql
