#include <algorithm>
#include <cmath>

#include "base/types/composite.h"
#include "base/types/interval.h"
#include "base/vector/compare.h"
#include "sql/aggregate/accumulator.h"
#include "sql/aggregate/families.h"

// The ordered-set aggregates, whose rows come sorted, and the median.
namespace colonnade::sql::aggregate {
namespace {

using Picker = Result<Value> (*)(const SortedValues& values, double fraction);

std::vector<uint32_t> RowsWithValues(const Vector& values, RowSpan span) {
  std::vector<uint32_t> rows;
  const VectorView<char> view = values.view<char>();
  for (uint32_t row = span.begin; row < span.end; ++row) {
    if (!view.is_null(row)) rows.push_back(row);
  }
  return rows;
}

Result<Value> Discrete(const SortedValues& values, double fraction) {
  return values.at(std::max<size_t>(std::ceil(fraction * values.count), 1) - 1);
}

Result<Value> Continuous(const SortedValues& values, double fraction) {
  const double position = fraction * (values.count - 1);
  const auto below = static_cast<size_t>(position);
  const double weight = position - std::floor(position);
  const Value low = TRY(values.at(below));
  if (weight == 0) return low;
  const Value high = TRY(values.at(below + 1));
  if (low.type().is(TypeId::kDouble)) {
    return Value::Double(low.get<double>() + weight * (high.get<double>() - low.get<double>()));
  }
  const Interval gap = TRY(Subtract(high.get<Interval>(), low.get<Interval>()));
  return Value::Of(low.type(), TRY(Add(TRY(Multiply(gap, weight)), low.get<Interval>())));
}

template <Picker kPick>
Result<Value> Percentile(const SortedValues& values, const Value& wanted, Type result) {
  const auto pick = [&](const Value& fraction) -> Result<Value> {
    if (fraction.is_null()) return Value();
    TRY(CheckFraction(fraction.get<double>()));
    return kPick(values, fraction.get<double>());
  };
  if (wanted.is_null() || !wanted.type().array) return pick(wanted);
  const ArrayView several(wanted.bytes());
  ArrayBuilder picked;
  for (size_t j = 0; j < several.size(); ++j) {
    picked.Add(DatumOf(TRY(pick(ValueOf(TypeId::kDouble, several[j])))));
    TRY(CheckValueSize(picked.bytes()));
  }
  return Value::OfBytes(result, picked.Finish());
}

template <Picker kPick>
Result<Vector> Percentiles(const Reduction& reduction) {
  const Vector& fractions = reduction.arguments.columns[0];
  const Vector& values = reduction.arguments.columns[1];
  Vector result = Vector::Allocate(reduction.result_type, reduction.spans.size());
  for (size_t i = 0; i < result.size(); ++i) {
    const std::vector<uint32_t> rows = RowsWithValues(values, reduction.spans[i]);
    const SortedValues sorted{rows.size(), [&](size_t at) { return values.Get(rows[at]); }};
    const Value wanted = rows.empty() ? Value() : fractions.Get(rows[0]);
    result.Set(i, TRY(Percentile<kPick>(sorted, wanted, reduction.result_type)));
  }
  return result;
}

Result<Value> Mode(const SortedValues& values, const Value&, Type) {
  Value mode;
  for (size_t begin = 0, end = 0, longest = 0; begin < values.count; begin = end) {
    const Value value = TRY(values.at(end++));
    while (end < values.count && CompareValues(value, TRY(values.at(end))) == 0) ++end;
    if (end - begin <= longest) continue;
    longest = end - begin;
    mode = value;
  }
  return mode;
}

Result<Value> Median(const SortedValues& values, const Value&, Type) {
  return Continuous(values, 0.5);
}

Result<Vector> Modes(const Reduction& reduction) {
  const Vector& values = reduction.arguments.columns[0];
  Vector result = Vector::Allocate(reduction.result_type, reduction.spans.size());
  for (size_t i = 0; i < result.size(); ++i) {
    const std::vector<uint32_t> rows = RowsWithValues(values, reduction.spans[i]);
    Datum mode;
    for (size_t begin = 0, end = 0, longest = 0; begin < rows.size(); begin = end) {
      while (end < rows.size() && CompareRows(values, rows[begin], values, rows[end]) == 0) ++end;
      if (end - begin <= longest) continue;
      longest = end - begin;
      mode = DatumAt(values, rows[begin]);
    }
    SetDatum(result, i, mode);
  }
  return result;
}

Result<Vector> Medians(const Reduction& reduction) {
  const Vector& values = reduction.arguments.columns[0];
  const auto less = [](double a, double b) { return FloatLess(a, b); };
  Vector result = Vector::Allocate(TypeId::kDouble, reduction.spans.size());
  for (size_t i = 0; i < result.size(); ++i) {
    Vector present = values.Gather(RowsWithValues(values, reduction.spans[i]));
    const std::span numbers(present.mutable_values<double>(), present.size());
    if (numbers.empty()) {
      result.SetNull(i);
      continue;
    }
    const auto middle = numbers.begin() + (std::ssize(numbers) - 1) / 2;
    std::nth_element(numbers.begin(), middle, numbers.end(), less);
    double median = *middle;
    if (numbers.size() % 2 == 0) {
      median += 0.5 * (*std::min_element(middle + 1, numbers.end(), less) - median);
    }
    result.mutable_values<double>()[i] = median;
  }
  return result;
}

constexpr Implementation kContinuous = {
    .reduce = Percentiles<Continuous>, .pick = Percentile<Continuous>, .ordered_set = true};
constexpr Implementation kDiscrete = {
    .reduce = Percentiles<Discrete>, .pick = Percentile<Discrete>, .ordered_set = true};
constexpr Implementation kMode = {.reduce = Modes, .pick = Mode, .ordered_set = true};
constexpr Implementation kMedian = {.reduce = Medians, .pick = Median};

}  // namespace

Status CheckFraction(double fraction) {
  if (fraction >= 0 && fraction <= 1) return Ok();
  return Error(sqlstate::kNumericOutOfRange, "percentile value {} is not between 0 and 1",
               fraction);
}

void RegisterQuantiles(FunctionRegistry& registry) {
  registry
      .Define("percentile_cont", "The value at a fraction of the order, interpolated.", kAggregate)
      .AddOpaque("float8, float8 -> float8", &kContinuous)
      .AddOpaque("float8, interval -> interval", &kContinuous)
      .AddOpaque("float8[], float8 -> float8[]", &kContinuous)
      .AddOpaque("float8[], interval -> interval[]", &kContinuous);
  registry
      .Define("percentile_disc", "The first value at or past a fraction of the order.", kAggregate)
      .AddOpaque("float8, anyelement -> anyelement", &kDiscrete)
      .AddOpaque("float8[], anynonarray -> anyarray", &kDiscrete);
  registry.Define("mode", "The most frequent value, or the first of several.", kAggregate)
      .AddOpaque("anyelement -> anyelement", &kMode);
  registry.Define("median", "The middle value, or the mean of the middle two.", kAggregate)
      .AddOpaque("float8 -> float8", &kMedian);
}

}  // namespace colonnade::sql::aggregate
