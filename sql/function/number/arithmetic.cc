#include <cmath>
#include <limits>

#include "base/types/numeric.h"
#include "sql/function/builtins.h"
#include "sql/function/cast/convert.h"
#include "sql/function/dense.h"
#include "sql/function/number/decimal_arithmetic.h"

namespace colonnade::sql {
namespace {

template <typename T>
using Unsigned = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;

template <std::floating_point T>
bool IsInfinite(T value) {
  return std::abs(value) == std::numeric_limits<T>::infinity();
}

template <std::floating_point T>
bool Overflowed(T result, T a, T b) {
  return IsInfinite(result) && !IsInfinite(a) && !IsInfinite(b);
}

struct Plus {
  template <typename T>
  T operator()(T a, T b, Fault& fault) const {
    if constexpr (std::is_floating_point_v<T>) {
      fault |= Overflowed(a + b, a, b);
      return a + b;
    } else {
      const auto sum = static_cast<T>(Unsigned<T>(a) + Unsigned<T>(b));
      fault |= ((a ^ sum) & (b ^ sum)) < 0;
      return sum;
    }
  }
};

struct Minus {
  template <typename T>
  T operator()(T a, T b, Fault& fault) const {
    if constexpr (std::is_floating_point_v<T>) {
      fault |= Overflowed(a - b, a, b);
      return a - b;
    } else {
      const auto difference = static_cast<T>(Unsigned<T>(a) - Unsigned<T>(b));
      fault |= ((a ^ b) & (a ^ difference)) < 0;
      return difference;
    }
  }
};

struct Times {
  template <typename T>
  T operator()(T a, T b, Fault& fault) const {
    if constexpr (std::is_floating_point_v<T>) {
      fault |= Overflowed(a * b, a, b) || (a * b == 0 && a != 0 && b != 0);
      return a * b;
    } else if constexpr (sizeof(T) < 8) {
      const int64_t product = int64_t{a} * b;
      fault |= product != static_cast<T>(product);
      return static_cast<T>(product);
    } else {
      T product = 0;
      fault |= __builtin_mul_overflow(a, b, &product);
      return product;
    }
  }
};

// The divisor is not zero. A double divides integers of up to 32 bits exactly, several at a time.
template <std::integral T>
T Quotient(T a, T b) {
  if constexpr (sizeof(T) < 8) {
    return static_cast<T>(static_cast<int32_t>(static_cast<double>(a) / b));
  } else {
    return a / b;
  }
}

struct Over {
  template <typename T>
  T operator()(T a, T b, Fault& fault) const {
    if constexpr (std::is_floating_point_v<T>) {
      fault |= (b == 0 && !std::isnan(a)) || (IsInfinite(a / b) && !IsInfinite(a)) ||
               (a / b == 0 && a != 0 && !IsInfinite(b));
      return a / b;
    } else {
      const bool bad = b == 0 || (b == -1 && a == std::numeric_limits<T>::min());
      fault |= bad;
      return Quotient<T>(a, bad ? 1 : b);
    }
  }
};

struct Remainder {
  template <typename T>
  T operator()(T a, T b, Fault& fault) const {
    fault |= b == 0;
    const T divisor = b == 0 || b == -1 ? 1 : b;
    return static_cast<T>(a - Quotient(a, divisor) * divisor);
  }
};

template <typename T, typename Operation>
Result<Vector> Arithmetic(const Call& call) {
  return CombineDense<T, T, T>(call, Operation(), [&](T a, T b) {
    if (b == 0) return DivisionByZero();
    if (std::is_integral_v<T>) return OutOfRange(call.result_type);
    Fault ignored = 0;
    return Operation()(a, b, ignored) == 0 ? FloatUnderflow() : FloatOverflow();
  });
}

// Unary minus, or the absolute value. A numeric(p,s) takes the loop of its integer.
template <bool kAbsolute>
Result<Vector> ChangeSign(const Call& call) {
  return VisitPhysical(call.result_type.physical(), [&]<typename T>() -> Result<Vector> {
    if constexpr (std::is_same_v<T, Numeric>) {
      return Map(call, [](const Numeric& x) { return kAbsolute && Sign(x) >= 0 ? x : Negate(x); });
    } else if constexpr (std::is_floating_point_v<T>) {
      return MapDense<T, T>(call, [](T x) { return kAbsolute ? std::abs(x) : -x; });
    } else if constexpr (std::is_class_v<T> || sizeof(T) == 1) {
      UNREACHABLE();
    } else {
      return MapDense<T, T>(
          call,
          [](T x, Fault& fault) {
            const auto negated = static_cast<T>(-static_cast<UInt128>(x));
            fault |= (x & negated) < 0;
            return kAbsolute && x >= 0 ? x : negated;
          },
          [&](T) { return OutOfRange(call.result_type); });
    }
  });
}

Status AsDoubles(BoundFunction& bound, std::span<const Argument>) {
  bound.argument_types = {TypeId::kDouble, TypeId::kDouble};
  return Ok();
}

using NumericOperation = Result<Numeric> (*)(const Numeric&, const Numeric&);

template <typename Operation, NumericOperation kOnNumerics>
FunctionRegistry::Definition DefineBinary(FunctionRegistry::Definition definition,
                                          Refiner refine = nullptr) {
  definition.Add("int2, int2 -> int2", Arithmetic<int16_t, Operation>)
      .Add("int4, int4 -> int4", Arithmetic<int32_t, Operation>)
      .Add("int8, int8 -> int8", Arithmetic<int64_t, Operation>)
      .Add("numeric, numeric -> numeric", Scalar<kOnNumerics>, refine);
  if constexpr (!std::is_same_v<Operation, Remainder>) {
    definition.Add("float4, float4 -> float4", Arithmetic<float, Operation>)
        .Add("float8, float8 -> float8", Arithmetic<double, Operation>)
        .Add("float4, float8 -> float8", Arithmetic<double, Operation>, AsDoubles)
        .Add("float8, float4 -> float8", Arithmetic<double, Operation>, AsDoubles);
  }
  return definition;
}

FunctionRegistry::Definition DefineUnary(FunctionRegistry::Definition definition, Kernel kernel) {
  for (const std::string_view type : {"int2", "int4", "int8", "numeric", "float4", "float8"}) {
    definition.Add(fmt::format("{0} -> {0}", type), kernel, KeepType);
  }
  return definition;
}

}  // namespace

void RegisterArithmetic(FunctionRegistry& registry) {
  DefineBinary<Plus, Add>(registry.Define("+", "The sum."), AddAsDecimals);
  DefineBinary<Minus, Subtract>(registry.Define("-", "The difference."), SubtractAsDecimals);
  DefineBinary<Times, Multiply>(registry.Define("*", "The product."), MultiplyAsDecimals);
  DefineBinary<Over, Divide>(
      registry.Define("/", "The quotient. Of integers it is cut toward zero."));
  DefineBinary<Remainder, Modulo>(
      registry.Define("%", "The remainder, with the sign of the dividend."))
      .Alias("mod");
  DefineUnary(registry.Define("+", "The number itself."),
              [](const Call& call) -> Result<Vector> { return call[0]; });
  DefineUnary(registry.Define("-", "The negated number."), ChangeSign<false>);
  DefineUnary(registry.Define("abs", "The absolute value."), ChangeSign<true>).Alias("@");
}

}  // namespace colonnade::sql
