#include <algorithm>

#include "base/types/datetime.h"
#include "base/types/interval.h"
#include "sql/function/builtins.h"
#include "sql/function/kernel.h"

namespace colonnade::sql {
namespace {

// For operators whose operands commute.
template <Kernel kKernel>
Result<Vector> Swapped(const Call& call) {
  const Vector arguments[] = {call[1], call[0]};
  return kKernel({arguments, call.rows, call.result_type, call.context});
}

// The zone whose clock the first argument is read on.
TimeZone ZoneOf(const Call& call) {
  return call[0].type().id == TypeId::kTimestampTz ? call.context.zone() : TimeZone();
}

template <int kSign>
Result<int32_t> ShiftDate(int32_t date, int32_t days) {
  return IsInfinite(date) ? date : CheckedDate(date + kSign * int64_t{days});
}

template <int kSign>
Result<Vector> ShiftTimestamp(const Call& call) {
  return Map(call, [zone = ZoneOf(call)](int64_t timestamp, Interval by) -> Result<int64_t> {
    return AddToTimestamp(timestamp, kSign > 0 ? by : TRY(Negate(by)), zone);
  });
}

template <int kSign>
int64_t ShiftTime(int64_t time, Interval by) {
  return TimeOf(time + kSign * (by.micros % kMicrosPerDay));
}

Result<int64_t> AtTime(int32_t date, int64_t time) {
  return IsInfinite(date) ? DateToTimestamp(date) : MakeTimestamp(date, time);
}

Status DateAsTimestamp(BoundFunction& bound, std::span<const Argument>) {
  std::ranges::replace(bound.argument_types, Type(TypeId::kDate), Type(TypeId::kTimestamp));
  return Ok();
}

Error InfiniteDifference() {
  return {sqlstate::kDatetimeOverflow, "cannot subtract infinite dates or timestamps"};
}

Result<int32_t> DaysBetween(int32_t a, int32_t b) {
  if (IsInfinite(a) || IsInfinite(b)) return InfiniteDifference();
  return a - b;
}

Result<Interval> TimeBetween(int64_t a, int64_t b) {
  if (IsInfinite(a) || IsInfinite(b)) return InfiniteDifference();
  const int64_t micros = TRY(CheckedInterval(0, 0, Int128{a} - b)).micros;
  return Interval{0, static_cast<int32_t>(micros / kMicrosPerDay), micros % kMicrosPerDay};
}

// Subtracts field by field, borrowing the days of the earlier moment's month.
Result<Interval> Age(int64_t a, int64_t b, const TimeZone& zone) {
  if (IsInfinite(a) || IsInfinite(b))
    return Error(sqlstate::kDatetimeOverflow, "timestamp out of range");
  if (a < b) return Negate(TRY(Age(b, a, zone)));
  a = TRY(ToLocal(a, zone));
  b = TRY(ToLocal(b, zone));
  const CivilDate later = ToCivil(DayOf(a));
  const CivilDate earlier = ToCivil(DayOf(b));
  const int64_t micros = TimeOf(a) - TimeOf(b);
  const int32_t days = later.day - earlier.day - (micros < 0);
  return CheckedInterval(
      (later.year - earlier.year) * 12 + later.month - earlier.month - (days < 0),
      days < 0 ? days + DaysInMonth(earlier.year, earlier.month) : days, TimeOf(micros));
}

Result<Vector> AgeKernel(const Call& call) {
  const TimeZone zone = ZoneOf(call);
  if (call.arguments.size() == 2)
    return Map(call, [&](int64_t a, int64_t b) { return Age(a, b, zone); });
  const int64_t now = call.context.session().transaction_start_micros - kTimestampEpochMicros;
  const int64_t local = TRY(ToLocal(now, call.context.zone()));
  const int64_t midnight = TRY(ToUtc(local - TimeOf(local), zone));
  return Map(call, [&](int64_t then) { return Age(midnight, then, zone); });
}

// Each carries whole units upward and leaves the two fields with one sign.
Result<Interval> JustifyHours(Interval x) {
  const Int128 micros = SpanOf({0, x.days, x.micros});
  return CheckedInterval(x.months, micros / kMicrosPerDay, micros % kMicrosPerDay);
}
Result<Interval> JustifyDays(Interval x) {
  const int64_t days = int64_t{x.months} * 30 + x.days;
  return CheckedInterval(days / 30, days % 30, x.micros);
}
Result<Interval> JustifyInterval(Interval x) {
  const Int128 days = SpanOf(x) / kMicrosPerDay;
  return CheckedInterval(days / 30, days % 30, SpanOf(x) % kMicrosPerDay);
}

// A half-open period, or an instant. Only its end may be unknown.
struct Period {
  std::optional<int64_t> start;
  std::optional<int64_t> end;
};

Result<Period> PeriodAt(const Call& call, size_t first, size_t row) {
  Period period;
  if (!call[first].IsNull(row)) period.start = Operand<int64_t>(call[first])[row];
  if (const Vector& end = call[first + 1]; !end.IsNull(row)) {
    if (end.type().id != TypeId::kInterval) {
      period.end = Operand<int64_t>(end)[row];
    } else if (period.start) {
      period.end = TRY(AddToTimestamp(*period.start, Operand<Interval>(end)[row], ZoneOf(call)));
    }
  }
  if (period.end && period.start.value_or(kInfinity<int64_t>) >= *period.end)
    std::swap(period.start, period.end);
  return period;
}

Result<Vector> Overlaps(const Call& call) {
  return MapRows(
      call,
      [&](size_t row) -> Result<std::optional<bool>> {
        Period first = TRY(PeriodAt(call, 0, row));
        Period second = TRY(PeriodAt(call, 2, row));
        if (!first.start || !second.start) return std::nullopt;
        if (*first.start > *second.start) std::swap(first, second);
        if (first.end && *first.start < *second.start && *second.start < *first.end) return true;
        if (!first.end || !second.end) return std::nullopt;
        return *first.start == *second.start;
      },
      false);
}

}  // namespace

void RegisterTimeArithmetic(FunctionRegistry& registry) {
  constexpr Kernel kAddDays = Scalar<ShiftDate<1>>;
  constexpr Kernel kAddToTime = Scalar<ShiftTime<1>>;
  constexpr Kernel kScale = Scalar<[](Interval x, double factor) { return Multiply(x, factor); }>;
  registry.Define("+", "A later date or time, or the sum of intervals. An integer counts days.")
      .Add("date, int4 -> date", kAddDays)
      .Add("int4, date -> date", Swapped<kAddDays>)
      .Add("date, time -> timestamp", Scalar<AtTime>)
      .Add("time, date -> timestamp", Swapped<Scalar<AtTime>>)
      .Add("date, interval -> timestamp", ShiftTimestamp<1>, DateAsTimestamp)
      .Add("interval, date -> timestamp", Swapped<ShiftTimestamp<1>>, DateAsTimestamp)
      .Add("time, interval -> time", kAddToTime)
      .Add("interval, time -> time", Swapped<kAddToTime>)
      .Add("timestamp, interval -> timestamp", ShiftTimestamp<1>)
      .Add("interval, timestamp -> timestamp", Swapped<ShiftTimestamp<1>>)
      .Add("timestamptz, interval -> timestamptz", ShiftTimestamp<1>)
      .Stable()
      .Add("interval, timestamptz -> timestamptz", Swapped<ShiftTimestamp<1>>)
      .Stable()
      .Add("interval, interval -> interval",
           Scalar<[](Interval a, Interval b) { return Add(a, b); }>);
  registry.Define("-", "An earlier date or time, or the distance between two.")
      .Add("date, int4 -> date", Scalar<ShiftDate<-1>>)
      .Add("date, date -> int4", Scalar<DaysBetween>)
      .Add("date, interval -> timestamp", ShiftTimestamp<-1>, DateAsTimestamp)
      .Add("time, interval -> time", Scalar<ShiftTime<-1>>)
      .Add("time, time -> interval",
           Scalar<[](int64_t a, int64_t b) { return Interval{0, 0, a - b}; }>)
      .Add("timestamp, interval -> timestamp", ShiftTimestamp<-1>)
      .Add("timestamptz, interval -> timestamptz", ShiftTimestamp<-1>)
      .Stable()
      .Add("timestamp, timestamp -> interval", Scalar<TimeBetween>)
      .Add("timestamptz, timestamptz -> interval", Scalar<TimeBetween>)
      .Add("interval, interval -> interval",
           Scalar<[](Interval a, Interval b) { return Subtract(a, b); }>)
      .Add("interval -> interval", Scalar<[](Interval x) { return Negate(x); }>);
  registry.Define("*", "A multiple of an interval.")
      .Add("interval, float8 -> interval", kScale)
      .Add("float8, interval -> interval", Swapped<kScale>);
  registry.Define("/", "A fraction of an interval.")
      .Add("interval, float8 -> interval",
           Scalar<[](Interval x, double divisor) { return Divide(x, divisor); }>);
  registry
      .Define("age",
              "The years, months and days from the second moment to the first, or from the only "
              "one to today.",
              kStable)
      .Add("timestamp, timestamp -> interval", AgeKernel)
      .Add("timestamptz, timestamptz -> interval", AgeKernel)
      .Add("timestamp -> interval", AgeKernel)
      .Add("timestamptz -> interval", AgeKernel);
  registry.Define("justify_hours", "The interval with every 24 hours as a day.")
      .Add("interval -> interval", Scalar<JustifyHours>);
  registry.Define("justify_days", "The interval with every 30 days as a month.")
      .Add("interval -> interval", Scalar<JustifyDays>);
  registry.Define("justify_interval", "The interval with both hours and days justified.")
      .Add("interval -> interval", Scalar<JustifyInterval>);
  FunctionRegistry::Definition overlaps = registry.Define(
      "overlaps", "Whether two periods share a moment: (start, end) OVERLAPS (start, end).",
      {.volatility = Volatility::kStable, .strict = false});
  for (const std::string_view type : {"time", "timestamp", "timestamptz"}) {
    for (const std::string_view first : {type, std::string_view("interval")}) {
      overlaps.Add(fmt::format("{0}, {1}, {0}, {0} -> bool", type, first), Overlaps)
          .Add(fmt::format("{0}, {1}, {0}, interval -> bool", type, first), Overlaps);
    }
  }
}

}  // namespace colonnade::sql
