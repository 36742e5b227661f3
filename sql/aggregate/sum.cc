#include <cmath>

#include "base/types/interval.h"
#include "base/types/numeric.h"
#include "sql/aggregate/families.h"
#include "sql/aggregate/states.h"

namespace colonnade::sql::aggregate {
namespace {

// Of integers and of numeric(p,s).
template <typename T>
struct ExactSum : RuleBase {
  using Input = T;
  struct [[gnu::packed, gnu::aligned(8)]] State {
    Int128 sum = 0;
    int64_t count = 0;
  };

  void Add(State& state, T value) {
    if constexpr (sizeof(T) == sizeof(Int128)) {
      Merge(state, {value, 1});
    } else {
      state.sum += value;
      ++state.count;
    }
  }
  void AddAll(State& state, const T* values, size_t rows)
    requires(sizeof(T) <= sizeof(int32_t))
  {
    int64_t sum = 0;
    for (size_t row = 0; row < rows; ++row) sum += values[row];
    Merge(state, {sum, static_cast<int64_t>(rows)});
  }
  void Merge(State& state, const State& other) {
    Int128 sum = 0;
    if (__builtin_add_overflow(state.sum, other.sum, &sum)) [[unlikely]] {
      failure = NumericOverflow();
    }
    state = {sum, state.count + other.count};
  }

  Status Finish(const State& state, Vector& result, size_t row) const {
    if (state.count == 0) return PutNull(result, row);
    const Int128 sum = state.sum;
    if (!FitsDigits(sum, Type::kMaxNumericDigits)) return NumericOverflow();
    if (average)
      return Put(result, row, TRY(Divide(Numeric{sum, input_type.scale}, Numeric{state.count})));
    if (result.type().is_decimal()) return Put(result, row, sum);
    if (sum == static_cast<int64_t>(sum)) return Put(result, row, static_cast<int64_t>(sum));
    return Error(sqlstate::kNumericOutOfRange, "bigint out of range");
  }

  bool average = false;
};

template <typename T, typename Total>
struct FloatSum : RuleBase {
  using Input = T;
  struct State {
    Total sum = -Total{0};
    int64_t count = 0;
  };

  void Add(State& state, T value) { Merge(state, {value, 1}); }
  void Merge(State& state, const State& other) {
    const Total sum = state.sum + other.sum;
    if (std::isinf(sum) && !std::isinf(state.sum) && !std::isinf(other.sum)) [[unlikely]] {
      failure = FloatOverflow();
    }
    state = {sum, state.count + other.count};
  }
  Status Finish(const State& state, Vector& result, size_t row) const {
    if (state.count == 0) return PutNull(result, row);
    return Put<Total>(result, row, average ? (state.sum + 0) / state.count : state.sum);
  }

  bool average = false;
};

// Of plain numerics and intervals.
template <typename T>
struct CheckedSum : RuleBase {
  using Input = T;
  struct State {
    T sum;
    int64_t count = 0;
  };

  void Add(State& state, const T& value) { Merge(state, {value, 1}); }
  void Merge(State& state, const State& other) {
    const Result<T> sum = colonnade::Add(state.sum, other.sum);
    if (sum.ok()) {
      state = {*sum, state.count + other.count};
    } else {
      failure = sum.error();
    }
  }
  Status Finish(const State& state, Vector& result, size_t row) const {
    if (state.count == 0) return PutNull(result, row);
    if (!average) return Put(result, row, state.sum);
    using Divisor = std::conditional_t<std::is_same_v<T, Numeric>, Numeric, double>;
    return Put(result, row, TRY(Divide(state.sum, Divisor(state.count))));
  }

  bool average = false;
};

std::unique_ptr<Accumulator> MakeSum(const BoundFunction& bound, bool average) {
  return VisitPhysical(bound.argument_types[0].physical(),
                       [&]<typename T>() -> std::unique_ptr<Accumulator> {
                         if constexpr (std::is_same_v<T, StringRef> || std::is_same_v<T, uint8_t>) {
                           UNREACHABLE();
                         } else if constexpr (std::is_class_v<T>) {
                           return MakeStates(bound, CheckedSum<T>{.average = average});
                         } else if constexpr (std::is_floating_point_v<T>) {
                           if (average)
                             return MakeStates(bound, FloatSum<T, double>{.average = true});
                           return MakeStates<FloatSum<T, T>>(bound);
                         } else {
                           return MakeStates(bound, ExactSum<T>{.average = average});
                         }
                       });
}

constexpr Implementation kSum = {[](const BoundFunction& bound) { return MakeSum(bound, false); }};
constexpr Implementation kAvg = {[](const BoundFunction& bound) { return MakeSum(bound, true); }};

// A sum keeps the scale of what it adds, so it stays an integer underneath.
Status WidenDecimal(BoundFunction& bound, std::span<const Argument> arguments) {
  TRY(KeepDecimal(bound, arguments));
  const Type input = bound.argument_types[0];
  if (input.physical() != Physical::kNumeric) {
    bound.result_type = Type::Decimal(Type::kMaxNumericDigits, input.scale);
  }
  return Ok();
}

}  // namespace

void RegisterSums(FunctionRegistry& registry) {
  registry.Define("sum", "The sum of the values.", kAggregate)
      .AddOpaque("int2 -> int8", &kSum)
      .AddOpaque("int4 -> int8", &kSum)
      .AddOpaque("int8 -> numeric", &kSum, WidenDecimal)
      .AddOpaque("numeric -> numeric", &kSum, WidenDecimal)
      .AddOpaque("float4 -> float4", &kSum)
      .AddOpaque("float8 -> float8", &kSum)
      .AddOpaque("interval -> interval", &kSum);
  registry.Define("avg", "The mean of the values.", kAggregate)
      .AddOpaque("int2 -> numeric", &kAvg)
      .AddOpaque("int4 -> numeric", &kAvg)
      .AddOpaque("int8 -> numeric", &kAvg)
      .AddOpaque("numeric -> numeric", &kAvg, KeepDecimal)
      .AddOpaque("float4 -> float8", &kAvg)
      .AddOpaque("float8 -> float8", &kAvg)
      .AddOpaque("interval -> interval", &kAvg);
}

}  // namespace colonnade::sql::aggregate
