// extract and date_part. A part is computed as a numeric(p,s), and converted if the call wants
// another type.
#include <cmath>

#include "base/types/numeric.h"
#include "sql/function/builtins.h"
#include "sql/function/cast/convert.h"
#include "sql/function/time/days.h"

namespace colonnade::sql {
namespace {

Type PartType(TimeUnit unit, TypeId source) {
  switch (unit) {
    case TimeUnit::kSecond:
      return Type::Decimal(8, 6);
    case TimeUnit::kMillisecond:
      return Type::Decimal(8, 3);
    case TimeUnit::kEpoch:
      return source == TypeId::kDate ? Type::Decimal(15, 0) : Type::Decimal(24, 6);
    case TimeUnit::kJulian:
      return source == TypeId::kDate ? Type::Decimal(10, 0) : TypeId::kNumeric;
    default:
      return Type::Decimal(10, 0);
  }
}

bool HasPart(TypeId source, TimeUnit unit) {
  if (unit == TimeUnit::kEpoch || source == TypeId::kTimestampTz) return true;
  if (source == TypeId::kTime) return unit < TimeUnit::kDay;
  if (source == TypeId::kInterval) return unit <= TimeUnit::kMillennium && unit != TimeUnit::kWeek;
  return !IsZoneUnit(unit) && (source != TypeId::kDate || unit >= TimeUnit::kDay);
}

// There is no year 0, nor such a century or millennium.
int64_t Ordinal(int64_t year, int64_t years_in_unit) {
  return year > 0 ? (year + years_in_unit - 1) / years_in_unit : year / years_in_unit - 1;
}

Vector DayPart(TimeUnit unit, const Vector& days, Type type) {
  const auto map = [&](auto compute) { return MapDays(days, type, compute); };
  switch (unit) {
    case TimeUnit::kDay:
      return map([](int64_t day) { return ToCivil(day).day; });
    case TimeUnit::kMonth:
      return map([](int64_t day) { return ToCivil(day).month; });
    case TimeUnit::kQuarter:
      return map([](int64_t day) { return (ToCivil(day).month + 2) / 3; });
    case TimeUnit::kYear:
      return map([](int64_t day) { return Ordinal(ToCivil(day).year, 1); });
    case TimeUnit::kDecade:
      return map([](int64_t day) { return FloorDivide(ToCivil(day).year, 10); });
    case TimeUnit::kCentury:
    case TimeUnit::kMillennium:
      return map(
          [years = MonthsIn(unit) / 12](int64_t day) { return Ordinal(ToCivil(day).year, years); });
    case TimeUnit::kWeek:
      return map([](int64_t day) { return IsoWeek(day); });
    case TimeUnit::kIsoYear:
      return map([](int64_t day) { return Ordinal(IsoYear(day), 1); });
    case TimeUnit::kDayOfWeek:
      return map([](int64_t day) { return DayOfWeek(day); });
    case TimeUnit::kIsoDayOfWeek:
      return map([](int64_t day) { return day - MondayOf(day) + 1; });
    case TimeUnit::kDayOfYear:
      return map([](int64_t day) { return DayOfYear(day); });
    case TimeUnit::kJulian:
      return map([](int64_t day) { return day + kJulianDayOf1970; });
    case TimeUnit::kEpoch:
      return map([](int64_t day) { return day * kSecondsPerDay; });
    default:
      UNREACHABLE();
  }
}

// `micros_of` gives the time of day, or an interval's time.
template <typename In, typename MicrosOf>
Result<Vector> ClockPart(TimeUnit unit, const Call& call, MicrosOf micros_of) {
  const auto map = [&](auto part) {
    return MapDense<int64_t, In>(call, [=](In value) { return part(micros_of(value)); });
  };
  if (unit == TimeUnit::kHour) return map([](auto micros) { return micros / kMicrosPerHour; });
  if (unit == TimeUnit::kMinute)
    return map([](auto micros) { return micros / kMicrosPerMinute % 60; });
  return map([](auto micros) { return micros % kMicrosPerMinute; });
}

Result<Vector> IntervalPart(TimeUnit unit, const Call& call) {
  if (unit < TimeUnit::kDay)
    return ClockPart<Interval>(unit, call, [](Interval x) { return x.micros; });
  if (unit == TimeUnit::kEpoch) {
    return Map(call, [](Interval x) {
      // A year counts 365.25 days, and each further month 30.
      const int64_t quarter_days =
          1461 * int64_t{x.months / 12} + 4 * (int64_t{x.months % 12 * 30} + x.days);
      return Int128{quarter_days} * (kMicrosPerDay / 4) + x.micros;
    });
  }
  return Map(call, [=](Interval x) -> int64_t {
    if (unit == TimeUnit::kDay) return x.days;
    if (unit == TimeUnit::kMonth) return x.months % 12;
    return unit == TimeUnit::kQuarter ? x.months % 12 / 3 + 1 : x.months / MonthsIn(unit);
  });
}

// The call has the value as its only argument. An infinite one gives junk.
Result<Vector> Part(TimeUnit unit, const Call& call) {
  const TypeId source = call[0].type().id;
  const TimeZone& zone = call.context.zone();
  if (source == TypeId::kInterval) return IntervalPart(unit, call);
  if (source == TypeId::kDate) return DayPart(unit, call[0].Flatten(), call.result_type);
  if (unit == TimeUnit::kEpoch) {
    const int64_t start = source == TypeId::kTime ? 0 : kTimestampEpochMicros;
    return MapDense<Int128, int64_t>(call, [=](int64_t micros) { return Int128{micros} + start; });
  }
  if (source == TypeId::kTime)
    return ClockPart<int64_t>(unit, call, [](int64_t time) { return time; });
  if (IsZoneUnit(unit)) {
    return Map(call, [&](int64_t utc) -> int64_t {
      const int32_t offset = zone.OffsetAt(utc);
      return unit == TimeUnit::kZone       ? offset
             : unit == TimeUnit::kZoneHour ? offset / 3600
                                           : offset / 60 % 60;
    });
  }
  if (source == TypeId::kTimestampTz && !zone.is_utc()) {
    const Vector local = TRY(Convert(call[0], TypeId::kTimestamp, false, call.context));
    return Part(unit, {{&local, 1}, call.rows, call.result_type, call.context});
  }
  if (unit < TimeUnit::kDay) {
    return ClockPart<int64_t>(unit, call,
                              [](int64_t local) { return static_cast<uint64_t>(TimeOf(local)); });
  }
  if (unit == TimeUnit::kJulian) {
    return Map(call, [](int64_t local) {
      return Add(Numeric{DayOf(local) + kJulianDayOf1970},
                 *Divide(Numeric{TimeOf(local)}, Numeric{kMicrosPerDay}));
    });
  }
  return DayPart(unit, DaysOf(call[0], call.context), call.result_type);
}

// Of an infinite moment, a part that keeps growing is infinite and one that cycles is NULL.
template <typename T>
Result<Vector> PatchInfinities(TimeUnit unit, const Call& call, Vector parts) {
  const T* moments = call[1].values<T>();
  bool any = false;
  for (size_t i = 0, slots = call[1].is_constant() ? 1 : call.rows; i < slots; ++i)
    any |= IsInfinite(moments[i]);
  if (!any) return parts;
  const bool grows = (unit >= TimeUnit::kYear && unit <= TimeUnit::kMillennium) ||
                     (unit >= TimeUnit::kIsoYear && unit <= TimeUnit::kEpoch);
  return MapRows(call, [&](size_t row) -> Result<Value> {
    const T moment = Operand<T>(call[1])[row];
    if (!IsInfinite(moment) || !grows) return IsInfinite(moment) ? Value() : parts.Get(row);
    if (call.result_type.is_decimal()) {
      return Error(sqlstate::kFeatureNotSupported,
                   "extract of this part from infinity is not supported")
          .WithHint("Use date_part.");
    }
    if (call.result_type.id == TypeId::kDouble)
      return Value::Double(moment > 0 ? HUGE_VAL : -HUGE_VAL);
    const Numeric infinity = {.kind = Numeric::Kind::kInfinity};
    return Value::Of(call.result_type, moment > 0 ? infinity : Negate(infinity));
  });
}

Result<Vector> Extract(const Call& call) {
  const TimeUnit unit = TRY(UnitOf(call));
  const TypeId source = call[1].type().id;
  if (!HasPart(source, unit)) return UnsupportedUnit(call);
  const Vector exact =
      TRY(Part(unit, {call.arguments.subspan(1), call.rows, PartType(unit, source), call.context}));
  Vector parts = TRY(Convert(exact, call.result_type, false, call.context));
  if (source == TypeId::kTime || source == TypeId::kInterval) return parts;
  return source == TypeId::kDate ? PatchInfinities<int32_t>(unit, call, std::move(parts))
                                 : PatchInfinities<int64_t>(unit, call, std::move(parts));
}

Status KeepPartType(BoundFunction& bound, std::span<const Argument> arguments) {
  if (arguments[0].constant == nullptr || arguments[1].constant != nullptr) return Ok();
  if (const std::optional<TimeUnit> unit = FindTimeUnit(arguments[0].constant->bytes())) {
    bound.result_type = PartType(*unit, bound.argument_types[1].id);
  }
  return Ok();
}

// For date_part a date is a timestamp, which only matters for the parts that a date lacks.
Status WidenDate(BoundFunction& bound, std::span<const Argument> arguments) {
  const Value* name = arguments[0].constant;
  const std::optional<TimeUnit> unit = name == nullptr ? std::nullopt : FindTimeUnit(name->bytes());
  if (!unit || *unit < TimeUnit::kDay) bound.argument_types[1] = TypeId::kTimestamp;
  return Ok();
}

}  // namespace

void RegisterExtract(FunctionRegistry& registry) {
  constexpr Kernel kKernel = WithConstant<0, Extract>;
  FunctionRegistry::Definition extract = registry.Define(
      "extract",
      "A part such as year, month, day, hour, dow, doy, week or epoch: extract(year FROM x).");
  FunctionRegistry::Definition date_part =
      registry.Define("date_part", "Like extract, as a double.");
  for (const std::string_view type : {"date", "time", "interval", "timestamp", "timestamptz"}) {
    extract.Add(fmt::format("text, {} -> numeric", type), kKernel, KeepPartType);
    date_part.Add(fmt::format("text, {} -> float8", type), kKernel,
                  type == "date" ? WidenDate : nullptr);
  }
  extract.Stable();
  date_part.Stable();
}

}  // namespace colonnade::sql
