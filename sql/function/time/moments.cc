// Making dates and times: from the clock, from their fields, and from another zone.
#include <cmath>

#include "base/types/datetime.h"
#include "base/types/interval.h"
#include "sql/function/builtins.h"
#include "sql/function/cast/convert.h"
#include "sql/function/kernel.h"

namespace colonnade::sql {
namespace {

// The start of the transaction, as the call's result type.
Result<Vector> Now(const Call& call) {
  const int64_t now = call.context.session().transaction_start_micros - kTimestampEpochMicros;
  return Convert(Vector::Constant(Value::Of(TypeId::kTimestampTz, now), call.rows),
                 call.result_type, false, call.context);
}

// A negative year lies before Christ.
Result<int32_t> MakeDate(int32_t year, int32_t month, int32_t day) {
  const CivilDate date = {year < 0 ? year + 1 : year, month, day};
  if (year != 0 && IsValid(date)) return CheckedDate(ToDays(date));
  return Error(sqlstate::kDatetimeOverflow, "date field value out of range: {}-{:02}-{:02}", year,
               month, day);
}

Result<int64_t> MakeTime(int32_t hour, int32_t minute, double second) {
  if (hour >= 0 && hour <= 24 && minute >= 0 && minute < 60 && second >= 0 && second <= 60) {
    const int64_t time =
        hour * kMicrosPerHour + minute * kMicrosPerMinute + std::llrint(second * 1e6);
    if (time <= kMicrosPerDay) return time;
  }
  return Error(sqlstate::kDatetimeOverflow, "time field value out of range: {}:{:02}:{:02}", hour,
               minute, second);
}

Result<Vector> MakeMoment(const Call& call) {
  TimeZone zone = call.result_type.id == TypeId::kTimestampTz ? call.context.zone() : TimeZone();
  if (call.arguments.size() > 6) {
    // Here, unlike in AT TIME ZONE, a plain offset counts to the east.
    const std::string_view name = Operand<std::string_view>(call[6])[0];
    zone = TRY(TimeZone::Find(name));
    if (name.starts_with('+') || name.starts_with('-')) zone = TimeZone::Fixed(-zone.OffsetAt(0));
  }
  return Map(call,
             [&](int32_t year, int32_t month, int32_t day, int32_t hour, int32_t minute,
                 double second) -> Result<int64_t> {
               return ToUtc(TRY(MakeTimestamp(TRY(MakeDate(year, month, day)),
                                              TRY(MakeTime(hour, minute, second)))),
                            zone);
             });
}

Result<Vector> MakeInterval(const Call& call) {
  return MapRows(call, [&](size_t row) -> Result<Interval> {
    const auto field = [&](size_t index) -> Int128 {
      return ArgumentOr<int32_t>(call, index, row, 0);
    };
    const double micros = std::rint(ArgumentOr<double>(call, 6, row, 0) * 1e6);
    if (!(std::abs(micros) < 0x1p64)) return IntervalOverflow();
    return CheckedInterval(
        field(0) * 12 + field(1), field(2) * 7 + field(3),
        field(4) * kMicrosPerHour + field(5) * kMicrosPerMinute + static_cast<Int128>(micros));
  });
}

Result<int64_t> FromEpoch(double seconds) {
  if (std::isinf(seconds)) return seconds > 0 ? kInfinity<int64_t> : kMinusInfinity<int64_t>;
  const double micros = std::rint((seconds - kTimestampEpochDay * kSecondsPerDay) * 1e6);
  return CheckedTimestamp(std::abs(micros) < 0x1p64 ? static_cast<Int128>(micros) : kTimestampEnd);
}

Result<TimeZone> GivenZone(const Vector& zone) {
  if (zone.type().id != TypeId::kInterval)
    return TimeZone::Find(Operand<std::string_view>(zone)[0]);
  const Interval offset = Operand<Interval>(zone)[0];
  if (offset.months != 0 || offset.days != 0 || offset.micros / kMicrosPerDay / 7 != 0) {
    return Error(sqlstate::kInvalidParameterValue,
                 "an interval time zone must not include months or days");
  }
  return TimeZone::Fixed(static_cast<int32_t>(offset.micros / kMicrosPerSecond));
}

Result<Vector> AtTimeZone(const Call& call) {
  const TimeZone zone = TRY(GivenZone(call[0]));
  const auto convert = call.result_type.id == TypeId::kTimestampTz ? ToUtc : ToLocal;
  return MapRows(call, [&, moments = Operand<int64_t>(call[1])](size_t row) {
    return convert(moments[row], zone);
  });
}

}  // namespace

void RegisterMoments(FunctionRegistry& registry) {
  registry.Define("now", "When the transaction began.", kStable)
      .Add("-> timestamptz", Now)
      .Alias("current_timestamp")
      .Alias("transaction_timestamp");
  registry.Define("current_date", "The date on which the transaction began.", kStable)
      .Add("-> date", Now);
  registry
      .Define("localtimestamp", "The session's date and time when the transaction began.", kStable)
      .Add("-> timestamp", Now);
  registry.Define("localtime", "The session's time of day when the transaction began.", kStable)
      .Add("-> time", Now);
  registry.Define("make_date", "The date of a year, month and day.")
      .Add("int4, int4, int4 -> date", Scalar<MakeDate>);
  registry.Define("make_time", "The time of an hour, minute and second.")
      .Add("int4, int4, float8 -> time", Scalar<MakeTime>);
  registry.Define("make_timestamp", "The timestamp of a year, month, day, hour, minute and second.")
      .Add("int4, int4, int4, int4, int4, float8 -> timestamp", MakeMoment);
  registry
      .Define("make_timestamptz", "Like make_timestamp, in the given zone or the session's.",
              kStable)
      .Add("int4, int4, int4, int4, int4, float8 -> timestamptz", MakeMoment)
      .Add("int4, int4, int4, int4, int4, float8, text -> timestamptz",
           WithConstant<6, MakeMoment>);
  FunctionRegistry::Definition make_interval = registry.Define(
      "make_interval", "The interval of years, months, weeks, days, hours, minutes and seconds.");
  std::string fields;
  for (const std::string_view field :
       {"", "int4", ", int4", ", int4", ", int4", ", int4", ", int4", ", float8"}) {
    make_interval.Add((fields += field) + " -> interval", MakeInterval);
  }
  registry.Define("to_timestamp", "The moment so many seconds after 1970 began.")
      .Add("float8 -> timestamptz", Scalar<FromEpoch>);
  constexpr Kernel kAtTimeZone = WithConstant<0, AtTimeZone>;
  registry
      .Define(
          "timezone",
          "AT TIME ZONE: the zone's clock at a moment, or the moment when its clock shows a time.")
      .Add("text, timestamptz -> timestamp", kAtTimeZone)
      .Add("text, timestamp -> timestamptz", kAtTimeZone)
      .Add("interval, timestamptz -> timestamp", kAtTimeZone)
      .Add("interval, timestamp -> timestamptz", kAtTimeZone);
  constexpr Kernel kIsFinite = Scalar<[](int64_t timestamp) { return !IsInfinite(timestamp); }>;
  registry.Define("isfinite", "Whether it is neither infinity nor -infinity.")
      .Add("date -> bool", Scalar<[](int32_t date) { return !IsInfinite(date); }>)
      .Add("timestamp -> bool", kIsFinite)
      .Add("timestamptz -> bool", kIsFinite)
      .Add("interval -> bool", Scalar<[](Interval) { return true; }>);
}

}  // namespace colonnade::sql
