#include <cmath>
#include <limits>
#include <optional>

#include "base/types/big_decimal.h"
#include "sql/aggregate/families.h"
#include "sql/aggregate/states.h"

namespace colonnade::sql::aggregate {
namespace {

struct Spread {
  bool sample;
  bool root;  // The standard deviation rather than the variance.
};

// A sum and the sum of squared distances from the mean, updated after Youngs and Cramer.
struct Moments {
  double sum = 0;
  double squares = 0;
};

// Gives the distance that the co-moment needs too. `count` includes the new value.
double AddTo(Moments& moments, double value, double count, Status& failure) {
  const bool was_infinite = std::isinf(moments.sum) || std::isinf(value);
  moments.sum += value;
  const double distance = value * count - moments.sum;
  if (count > 1) moments.squares += distance * distance / (count * (count - 1));
  if (!std::isfinite(moments.sum) || std::isinf(moments.squares)) [[unlikely]] {
    if (!was_infinite && !std::isnan(moments.sum)) failure = FloatOverflow();
    moments.squares = std::numeric_limits<double>::quiet_NaN();
  }
  return distance;
}

// Gives the distance between the two means. Neither count is zero.
double MergeInto(Moments& moments, double count, const Moments& other, double other_count) {
  const double distance = moments.sum / count - other.sum / other_count;
  moments.sum += other.sum;
  moments.squares +=
      other.squares + count * other_count * distance * distance / (count + other_count);
  return distance;
}

struct FloatSpread : RuleBase {
  using Input = double;
  struct State {
    double count = 0;
    Moments x;
  };

  void Add(State& state, double value) { AddTo(state.x, value, ++state.count, failure); }
  void Merge(State& state, const State& other) {
    if (state.count == 0) {
      state = other;
    } else if (other.count > 0) {
      MergeInto(state.x, state.count, other.x, other.count);
      state.count += other.count;
    }
  }
  Status Finish(const State& state, Vector& result, size_t row) const {
    if (state.count <= spread.sample) return PutNull(result, row);
    const double variance = state.x.squares / (state.count - spread.sample);
    return Put(result, row, spread.root ? std::sqrt(variance) : variance);
  }

  Spread spread;
};

Status PutExactSpread(Spread spread, int64_t count, const BigDecimal& sum,
                      const BigDecimal& squares, Vector& result, size_t row) {
  if (count <= spread.sample) return PutNull(result, row);
  const BigDecimal numerator = squares * BigDecimal(count) - sum * sum;
  if (numerator.sign() <= 0) return Put(result, row, Numeric{});
  const BigDecimal denominator(Int128{count} * (count - spread.sample));
  const int32_t scale = numerator.QuotientScale(denominator);
  const BigDecimal variance = numerator.DividedBy(denominator, scale);
  return Put(result, row, TRY((spread.root ? variance.SquareRoot(scale) : variance).ToNumeric()));
}

// To the nearest whole number.
Int128 RoundedRoot(Int128 square) {
  auto root = static_cast<Int128>(std::sqrt(static_cast<double>(square)));
  if (root > 0) root = (root + square / root) / 2;
  while (root * root > square) --root;
  while ((root + 1) * (root + 1) <= square) ++root;
  return root + (square - root * root > root);
}

// The same as PutExactSpread gives, many times faster, if all the steps fit in 38 digits.
std::optional<Numeric> SmallSpread(Spread spread, int64_t count, Int128 sum, UInt128 squares,
                                   int32_t scale) {
  if (count <= spread.sample || squares >= (UInt128{1} << 120) / count) return std::nullopt;
  // The square of the sum is no larger than what it is taken from.
  const Numeric numerator{static_cast<Int128>(squares) * count - sum * sum, 2 * scale};
  if (numerator.coefficient == 0) return Numeric{};
  const Numeric denominator{Int128{count} * (count - spread.sample)};
  const Result<Numeric> variance = Divide(numerator, denominator);
  if (!variance.ok() || variance->scale != QuotientScale(numerator, denominator, numerator.scale)) {
    return std::nullopt;
  }
  if (!spread.root) return *variance;
  if (CountDigits(variance->coefficient) + variance->scale > 37) return std::nullopt;
  return Numeric{RoundedRoot(variance->coefficient * kPowersOfTen[variance->scale]),
                 variance->scale};
}

// Of integers and decimals of up to 64 bits, whose squares add up in 192.
struct NarrowSpread : RuleBase {
  using Input = int64_t;
  struct State {
    Int128 sum = 0;
    UInt128 squares = 0;
    int64_t carries = 0;
    int64_t count = 0;
  };

  void Add(State& state, int64_t value) {
    Merge(state, {value, static_cast<UInt128>(Int128{value} * value), 0, 1});
  }
  void Merge(State& state, const State& other) {
    state.sum += other.sum;
    state.carries +=
        other.carries + __builtin_add_overflow(state.squares, other.squares, &state.squares);
    state.count += other.count;
  }
  Status Finish(const State& state, Vector& result, size_t row) const {
    const int32_t scale = input_type.scale;
    if (state.carries == 0) {
      const std::optional<Numeric> small =
          SmallSpread(spread, state.count, state.sum, state.squares, scale);
      if (small) return Put(result, row, *small);
    }
    const BigDecimal word(Int128{1} << 64);
    const auto part = [&](uint64_t bits) { return BigDecimal(bits, 2 * scale); };
    const BigDecimal squares =
        (part(state.carries) * word + part(state.squares >> 64)) * word + part(state.squares);
    return PutExactSpread(spread, state.count, BigDecimal(state.sum, scale), squares, result, row);
  }

  Spread spread;
};

// Of any numeric, whose sums have no bound.
Result<Vector> ReduceSpread(const Reduction& reduction, Spread spread) {
  const VectorView<Numeric> values = reduction.arguments.columns[0].view<Numeric>();
  Vector result = Vector::Allocate(reduction.result_type, reduction.spans.size());
  for (size_t i = 0; i < result.size(); ++i) {
    int64_t count = 0;
    bool finite = true;
    BigDecimal sum;
    BigDecimal squares;
    for (size_t row = reduction.spans[i].begin; row < reduction.spans[i].end; ++row) {
      if (values.is_null(row)) continue;
      ++count;
      finite &= IsFinite(values[row]);
      const BigDecimal value = finite ? BigDecimal(values[row]) : BigDecimal();
      sum = sum + value;
      squares = squares + value * value;
    }
    TRY(finite || count <= spread.sample ? PutExactSpread(spread, count, sum, squares, result, i)
                                         : Put(result, i, Numeric{.kind = Numeric::Kind::kNaN}));
  }
  return result;
}

std::unique_ptr<Accumulator> MakeSpread(const BoundFunction& bound, Spread spread) {
  const Physical physical = bound.argument_types[0].physical();
  if (physical == Physical::kDouble) return MakeStates(bound, FloatSpread{.spread = spread});
  if (physical == Physical::kNumeric) return nullptr;
  return MakeStates(bound, NarrowSpread{.spread = spread});
}

Status KeepNarrowDecimal(BoundFunction& bound, std::span<const Argument> arguments) {
  return arguments[0].type.physical() == Physical::kInt64 ? KeepDecimal(bound, arguments) : Ok();
}

template <bool kSample, bool kRoot>
FunctionRegistry::Definition DefineSpread(FunctionRegistry& registry, std::string_view name,
                                          std::string_view description) {
  static constexpr Implementation kSpread = {
      [](const BoundFunction& bound) { return MakeSpread(bound, {kSample, kRoot}); },
      [](const Reduction& reduction) { return ReduceSpread(reduction, {kSample, kRoot}); }};
  const Refiner as_bigint = [](BoundFunction& bound, std::span<const Argument>) {
    bound.argument_types[0] = TypeId::kBigint;
    return Ok();
  };
  return registry.Define(name, description, kAggregate)
      .AddOpaque("int2 -> numeric", &kSpread, as_bigint)
      .AddOpaque("int4 -> numeric", &kSpread, as_bigint)
      .AddOpaque("int8 -> numeric", &kSpread)
      .AddOpaque("numeric -> numeric", &kSpread, KeepNarrowDecimal)
      .AddOpaque("float8 -> float8", &kSpread);
}

struct Pairs {
  double count = 0;
  Moments x;
  Moments y;
  double products = 0;
};

using Formula = std::optional<double> (*)(const Pairs& pairs);

struct Regression : RuleBase {
  static constexpr size_t kArguments = 2;
  using Input = double;
  using State = Pairs;

  void Add(Pairs& pairs, double y, double x) {
    const double count = ++pairs.count;
    const double product = AddTo(pairs.x, x, count, failure) * AddTo(pairs.y, y, count, failure);
    pairs.products += count > 1 ? product / (count * (count - 1)) : product;
  }
  void Merge(Pairs& pairs, const Pairs& other) {
    if (pairs.count == 0) {
      pairs = other;
    } else if (other.count > 0) {
      const double product = MergeInto(pairs.x, pairs.count, other.x, other.count) *
                             MergeInto(pairs.y, pairs.count, other.y, other.count);
      const double total = pairs.count + other.count;
      pairs.products += other.products + pairs.count * other.count * product / total;
      pairs.count = total;
    }
  }
  Status Finish(const Pairs& pairs, Vector& result, size_t row) const {
    if (formula == nullptr) return Put(result, row, static_cast<int64_t>(pairs.count));
    const std::optional<double> value = pairs.count == 0 ? std::nullopt : formula(pairs);
    return value ? Put(result, row, *value) : PutNull(result, row);
  }

  Formula formula = nullptr;  // Null for the count.
};

template <Formula kFormula>
void DefineRegression(FunctionRegistry& registry, std::string_view name,
                      std::string_view description) {
  static constexpr Implementation kRegression = {[](const BoundFunction& bound) {
    return MakeStates(bound, Regression{.formula = kFormula});
  }};
  registry.Define(name, description, kAggregate)
      .AddOpaque(name == "regr_count" ? "float8, float8 -> int8" : "float8, float8 -> float8",
                 &kRegression);
}

using Answer = std::optional<double>;
Answer Quotient(double dividend, double divisor) {
  return divisor == 0 ? Answer() : dividend / divisor;
}
Answer SquaresOfX(const Pairs& p) { return p.x.squares; }
Answer SquaresOfY(const Pairs& p) { return p.y.squares; }
Answer Products(const Pairs& p) { return p.products; }
Answer MeanOfX(const Pairs& p) { return p.x.sum / p.count; }
Answer MeanOfY(const Pairs& p) { return p.y.sum / p.count; }
Answer PopulationCovariance(const Pairs& p) { return p.products / p.count; }
Answer SampleCovariance(const Pairs& p) { return Quotient(p.products, p.count - 1); }
Answer Slope(const Pairs& p) { return Quotient(p.products, p.x.squares); }
Answer Correlation(const Pairs& p) {
  if (p.x.squares == 0 || p.y.squares == 0) return std::nullopt;
  return p.products / std::sqrt(p.x.squares * p.y.squares);
}
Answer Intercept(const Pairs& p) {
  if (p.x.squares == 0) return std::nullopt;
  return (p.y.sum - p.x.sum * p.products / p.x.squares) / p.count;
}
Answer Determination(const Pairs& p) {
  if (p.x.squares == 0) return std::nullopt;
  return p.y.squares == 0 ? 1 : p.products * p.products / (p.x.squares * p.y.squares);
}

}  // namespace

void RegisterStatistics(FunctionRegistry& registry) {
  DefineSpread<true, false>(registry, "var_samp", "The variance of a sample.").Alias("variance");
  DefineSpread<false, false>(registry, "var_pop", "The variance of a population.");
  DefineSpread<true, true>(registry, "stddev_samp", "The standard deviation of a sample.")
      .Alias("stddev");
  DefineSpread<false, true>(registry, "stddev_pop", "The standard deviation of a population.");
  DefineRegression<Correlation>(registry, "corr", "The correlation of y and x.");
  DefineRegression<PopulationCovariance>(registry, "covar_pop", "The covariance in a population.");
  DefineRegression<SampleCovariance>(registry, "covar_samp", "The covariance in a sample.");
  DefineRegression<nullptr>(registry, "regr_count", "The number of pairs without a NULL.");
  DefineRegression<MeanOfX>(registry, "regr_avgx", "The mean of x, the second argument.");
  DefineRegression<MeanOfY>(registry, "regr_avgy", "The mean of y, the first argument.");
  DefineRegression<Slope>(registry, "regr_slope", "The slope of the least-squares line.");
  DefineRegression<Intercept>(registry, "regr_intercept", "Where that line meets x = 0.");
  DefineRegression<Determination>(registry, "regr_r2", "The square of the correlation.");
  DefineRegression<SquaresOfX>(registry, "regr_sxx", "The sum of squared deviations of x.");
  DefineRegression<SquaresOfY>(registry, "regr_syy", "The sum of squared deviations of y.");
  DefineRegression<Products>(registry, "regr_sxy", "The sum of products of deviations.");
}

}  // namespace colonnade::sql::aggregate
