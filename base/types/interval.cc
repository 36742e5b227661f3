#include "base/types/interval.h"

#include <algorithm>
#include <cmath>

#include "base/types/datetime.h"
#include "base/types/numeric.h"

namespace colonnade {
namespace {

double RoundToMicros(double value) { return std::rint(value * 1e6) / 1e6; }

// The fractions of scaled months and days spill into the smaller fields.
Result<Interval> FromScaled(double months, double days, double micros) {
  if (!(std::abs(months) < 0x1p32 && std::abs(days) < 0x1p32 && std::abs(micros) < 0x1p64)) {
    return IntervalOverflow();
  }
  const double spilled_days = RoundToMicros((months - std::trunc(months)) * 30);
  double spilled_seconds = RoundToMicros(
      (days - std::trunc(days) + spilled_days - std::trunc(spilled_days)) * kSecondsPerDay);
  const double whole_days = std::trunc(spilled_seconds / kSecondsPerDay);
  spilled_seconds -= whole_days * kSecondsPerDay;
  return CheckedInterval(
      static_cast<int64_t>(months),
      static_cast<int64_t>(std::trunc(days) + std::trunc(spilled_days) + whole_days),
      static_cast<Int128>(std::rint(micros + spilled_seconds * kMicrosPerSecond)));
}

}  // namespace

Error IntervalOverflow() { return {sqlstate::kDatetimeOverflow, "interval out of range"}; }

Result<Interval> CheckedInterval(Int128 months, Int128 days, Int128 micros) {
  const Interval value = {static_cast<int32_t>(months), static_cast<int32_t>(days),
                          static_cast<int64_t>(micros)};
  if (value.months != months || value.days != days || value.micros != micros) {
    return IntervalOverflow();
  }
  return value;
}

Int128 SpanOf(const Interval& value) {
  return Int128{int64_t{value.months} * 30 + value.days} * kMicrosPerDay + value.micros;
}

Result<Interval> Negate(const Interval& value) { return Subtract(Interval(), value); }

Result<Interval> Add(const Interval& a, const Interval& b) {
  return CheckedInterval(Int128{a.months} + b.months, Int128{a.days} + b.days,
                         Int128{a.micros} + b.micros);
}

Result<Interval> Subtract(const Interval& a, const Interval& b) {
  return CheckedInterval(Int128{a.months} - b.months, Int128{a.days} - b.days,
                         Int128{a.micros} - b.micros);
}

Result<Interval> Multiply(const Interval& value, double factor) {
  return FromScaled(value.months * factor, value.days * factor,
                    static_cast<double>(value.micros) * factor);
}

Result<Interval> Divide(const Interval& value, double divisor) {
  if (divisor == 0) return DivisionByZero();
  return FromScaled(value.months / divisor, value.days / divisor,
                    static_cast<double>(value.micros) / divisor);
}

Result<int64_t> AddToTimestamp(int64_t timestamp, const Interval& value, const TimeZone& zone) {
  if (IsInfinite(timestamp)) return timestamp;
  if (value.months != 0) {
    const int64_t local = TRY(ToLocal(timestamp, zone));
    const CivilDate from = ToCivil(DayOf(local));
    const int64_t months = from.year * 12 + from.month - 1 + value.months;
    CivilDate to = {FloorDivide(months, 12), static_cast<int32_t>(FloorModulo(months, 12)) + 1, 0};
    to.day = std::min(from.day, DaysInMonth(to.year, to.month));
    timestamp = TRY(ToUtc(TRY(MakeTimestamp(ToDays(to), TimeOf(local))), zone));
  }
  if (value.days != 0) {
    const Int128 local = TRY(ToLocal(timestamp, zone)) + Int128{value.days} * kMicrosPerDay;
    timestamp = TRY(ToUtc(TRY(CheckedTimestamp(local)), zone));
  }
  return CheckedTimestamp(Int128{timestamp} + value.micros);
}

}  // namespace colonnade
