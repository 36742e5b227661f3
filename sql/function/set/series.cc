#include <algorithm>

#include "base/types/interval.h"
#include "base/types/numeric.h"
#include "sql/function/builtins.h"
#include "sql/function/kernel.h"
#include "sql/function/set/rowwise_expansion.h"

namespace colonnade::sql {
namespace {

Status CheckStep(int sign) {
  if (sign != 0) return Ok();
  return Error(sqlstate::kInvalidParameterValue, "step size cannot equal zero");
}

template <typename T>
class IntegerSeries final : public RowwiseExpansion {
 public:
  using RowwiseExpansion::RowwiseExpansion;

 private:
  Status Open(size_t row) override {
    next_ = Operand<T>(call()[0])[row];
    step_ = ArgumentOr<T>(call(), 2, row, 1);
    TRY(CheckStep(step_ != 0));
    const Int128 distance = Operand<T>(call()[1])[row] - next_;
    remaining_ = distance != 0 && (distance < 0) != (step_ < 0) ? 0 : distance / step_ + 1;
    return Ok();
  }

  Result<size_t> Fill(std::vector<Vector>& columns, size_t at) override {
    const auto count = static_cast<size_t>(std::min<Int128>(remaining_, kBatchRows - at));
    T* out = columns[0].mutable_values<T>() + at;
    const auto first = static_cast<uint64_t>(next_);
    const auto step = static_cast<uint64_t>(step_);
    for (size_t i = 0; i < count; ++i) out[i] = static_cast<T>(first + i * step);
    next_ += step_ * count;
    remaining_ -= count;
    return at + count;
  }

  Int128 next_ = 0;
  Int128 step_ = 0;
  Int128 remaining_ = 0;
};

class NumericSeries final : public RowwiseExpansion {
 public:
  using RowwiseExpansion::RowwiseExpansion;

 private:
  Status Open(size_t row) override {
    next_ = Operand<Numeric>(call()[0])[row];
    last_ = Operand<Numeric>(call()[1])[row];
    step_ = ArgumentOr<Numeric>(call(), 2, row, {1});
    if (IsFinite(next_) && IsFinite(last_) && IsFinite(step_)) return CheckStep(Sign(step_));
    return Error(sqlstate::kInvalidParameterValue,
                 "a series cannot have NaN or infinity as a bound or step");
  }

  Result<size_t> Fill(std::vector<Vector>& columns, size_t at) override {
    for (; at < kBatchRows && Compare(next_, last_) * Sign(step_) <= 0; ++at) {
      columns[0].mutable_values<Numeric>()[at] = next_;
      const Numeric previous = std::exchange(next_, TRY(Add(next_, step_)));
      if (Compare(previous, next_) == 0) return NumericOverflow();  // The step was rounded away.
    }
    return at;
  }

  Numeric next_;
  Numeric last_;
  Numeric step_;
};

class TimestampSeries final : public RowwiseExpansion {
 public:
  using RowwiseExpansion::RowwiseExpansion;

 private:
  Status Open(size_t row) override {
    next_ = Operand<int64_t>(call()[0])[row];
    last_ = Operand<int64_t>(call()[1])[row];
    step_ = Operand<Interval>(call()[2])[row];
    return CheckStep(SpanOf(step_) != 0);
  }

  Result<size_t> Fill(std::vector<Vector>& columns, size_t at) override {
    const TimeZone zone =
        call().result_type.id == TypeId::kTimestampTz ? call().context.zone() : TimeZone();
    for (const bool rising = SpanOf(step_) > 0;
         at < kBatchRows && (rising ? next_ <= last_ : next_ >= last_); ++at) {
      columns[0].mutable_values<int64_t>()[at] = next_;
      next_ = TRY(AddToTimestamp(next_, step_, zone));
    }
    return at;
  }

  int64_t next_ = 0;
  int64_t last_ = 0;
  Interval step_;
};

template <typename Series>
std::unique_ptr<Expansion> Start(const Call& call) {
  return std::make_unique<Series>(call);
}

}  // namespace

void RegisterSeries(FunctionRegistry& registry) {
  registry
      .Define("generate_series",
              "The values from the first to the second, in steps of the third or of 1.")
      .AddSet("int4, int4 -> int4", Start<IntegerSeries<int32_t>>)
      .AddSet("int4, int4, int4 -> int4", Start<IntegerSeries<int32_t>>)
      .AddSet("int8, int8 -> int8", Start<IntegerSeries<int64_t>>)
      .AddSet("int8, int8, int8 -> int8", Start<IntegerSeries<int64_t>>)
      .AddSet("numeric, numeric -> numeric", Start<NumericSeries>)
      .AddSet("numeric, numeric, numeric -> numeric", Start<NumericSeries>)
      .AddSet("timestamp, timestamp, interval -> timestamp", Start<TimestampSeries>)
      .AddSet("timestamptz, timestamptz, interval -> timestamptz", Start<TimestampSeries>)
      .Stable();
}

}  // namespace colonnade::sql
