// date_trunc and date_bin.
#include "base/types/interval.h"
#include "sql/function/builtins.h"
#include "sql/function/time/days.h"

namespace colonnade::sql {
namespace {

// The first day of the week, month or longer unit.
int64_t FirstDay(TimeUnit unit, int64_t day) {
  if (unit == TimeUnit::kWeek) return MondayOf(day);
  const CivilDate date = ToCivil(day);
  switch (unit) {
    case TimeUnit::kMonth:
      return day - date.day + 1;
    case TimeUnit::kQuarter:
      return ToDays({date.year, date.month - (date.month - 1) % 3, 1});
    case TimeUnit::kYear:
      return ToDays({date.year, 1, 1});
    case TimeUnit::kDecade:
      return ToDays({date.year - FloorModulo(date.year, 10), 1, 1});
    default:
      return ToDays({date.year - FloorModulo(date.year - 1, MonthsIn(unit) / 12), 1, 1});
  }
}

template <int64_t kMicros>
Result<Vector> FloorTo(const Call& call) {
  return MapDense<int64_t, int64_t>(
      call,
      [](int64_t timestamp) {
        // Counted from the earliest timestamp, nothing is negative.
        const auto bits = static_cast<uint64_t>(timestamp);
        return IsInfinite(timestamp)
                   ? timestamp
                   : static_cast<int64_t>(bits - (bits - kTimestampBegin) % kMicros);
      },
      1);
}

Result<Vector> TruncateLocal(TimeUnit unit, const Call& call) {
  constexpr Kernel kUpToDays[] = {FloorTo<1>,
                                  FloorTo<1000>,
                                  FloorTo<kMicrosPerSecond>,
                                  FloorTo<kMicrosPerMinute>,
                                  FloorTo<kMicrosPerHour>,
                                  FloorTo<kMicrosPerDay>};
  if (unit <= TimeUnit::kDay) return kUpToDays[static_cast<size_t>(unit)](call);
  bool too_early = false;
  Vector result = MapDays(DaysOf(call[1], call.context), call.result_type, [&](int64_t day) {
    const int64_t first = FirstDay(unit, day);
    if (IsInfinite(static_cast<int32_t>(day)))
      return day > 0 ? kInfinity<int64_t> : kMinusInfinity<int64_t>;
    too_early |= first < kFirstDay;
    return (std::max(first, kFirstDay - 1) - kTimestampEpochDay) * kMicrosPerDay;
  });
  for (size_t row = 0; too_early && row < call.rows; ++row) {
    const int64_t timestamp = result.values<int64_t>()[row];
    if (!result.IsNull(row) && !IsInfinite(timestamp)) TRY(CheckedTimestamp(timestamp));
  }
  return result;
}

Interval TruncateInterval(TimeUnit unit, Interval value) {
  if (unit >= TimeUnit::kMonth) return {value.months - value.months % MonthsIn(unit)};
  value.micros = unit == TimeUnit::kDay ? 0 : value.micros - value.micros % MicrosIn(unit);
  return value;
}

Result<Vector> Truncate(const Call& call) {
  const TimeUnit unit = TRY(UnitOf(call));
  const TypeId type = call.result_type.id;
  if (unit > TimeUnit::kMillennium) {
    if (IsZoneUnit(unit)) return UnsupportedUnit(call);
    return Error(sqlstate::kInvalidParameterValue, "a time cannot be truncated to \"{}\"",
                 Operand<std::string_view>(call[0])[0]);
  }
  if (type == TypeId::kInterval) {
    if (unit == TimeUnit::kWeek) return UnsupportedUnit(call);
    return Map(call,
               [=](std::string_view, Interval value) { return TruncateInterval(unit, value); });
  }
  TimeZone zone = type == TypeId::kTimestampTz ? call.context.zone() : TimeZone();
  if (call.arguments.size() > 2) zone = TRY(TimeZone::Find(Operand<std::string_view>(call[2])[0]));
  if (zone.is_utc()) return TruncateLocal(unit, call);
  return Map(call, [&](std::string_view, int64_t utc) -> Result<int64_t> {
    if (IsInfinite(utc)) return utc;
    const int64_t local = TRY(ToLocal(utc, zone));
    if (unit < TimeUnit::kDay) return utc - FloorModulo(local, MicrosIn(unit));
    return ToUtc(
        TRY(MakeTimestamp(unit == TimeUnit::kDay ? DayOf(local) : FirstDay(unit, DayOf(local)), 0)),
        zone);
  });
}

Result<int64_t> Bin(Interval stride, int64_t timestamp, int64_t origin) {
  if (IsInfinite(timestamp)) return timestamp;
  if (IsInfinite(origin)) return Error(sqlstate::kDatetimeOverflow, "origin out of range");
  if (stride.months != 0) {
    return Error(sqlstate::kFeatureNotSupported,
                 "timestamps cannot be binned into intervals containing months or years");
  }
  const int64_t micros = TRY(CheckedInterval(0, 0, SpanOf(stride))).micros;
  if (micros <= 0) return Error(sqlstate::kDatetimeOverflow, "stride must be greater than zero");
  const int64_t distance = TRY(CheckedInterval(0, 0, Int128{timestamp} - origin)).micros;
  return CheckedTimestamp(Int128{timestamp} - FloorModulo(distance, micros));
}

}  // namespace

void RegisterTruncate(FunctionRegistry& registry) {
  constexpr Kernel kTruncate = WithConstant<0, Truncate>;
  registry
      .Define("date_trunc",
              "The start of the unit, such as 'hour', 'week' or 'month', in the given zone if any.")
      .Add("text, timestamp -> timestamp", kTruncate)
      .Add("text, timestamptz -> timestamptz", kTruncate)
      .Stable()
      .Add("text, timestamptz, text -> timestamptz", WithConstant<2, kTruncate>)
      .Add("text, interval -> interval", kTruncate);
  registry
      .Define("date_bin", "The start of the timestamp's bin, given the bins' width and an origin.")
      .Add("interval, timestamp, timestamp -> timestamp", Scalar<Bin>)
      .Add("interval, timestamptz, timestamptz -> timestamptz", Scalar<Bin>);
}

}  // namespace colonnade::sql
