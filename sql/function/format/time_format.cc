// to_char of timestamps and intervals.
#include <algorithm>
#include <cstdlib>

#include "base/types/datetime.h"
#include "base/types/numeric.h"
#include "sql/function/builtins.h"
#include "sql/function/format/template.h"
#include "sql/function/kernel.h"

namespace colonnade::sql {
namespace {

using enum TimeField;

// An interval's fields may be negative or large, and its `days` only stand in for the ISO fields.
struct Moment {
  bool is_interval = false;
  CivilDate date;
  int64_t days = 0;
  int64_t micros = 0;
  const TimeZone* zone = nullptr;
  int64_t utc = 0;

  int32_t offset() const { return zone == nullptr ? 0 : zone->OffsetAt(utc); }
  int64_t day_of_year() const {
    return is_interval ? (date.year * 12 + date.month) * 30 + date.day : DayOfYear(days);
  }
  int64_t shown(int64_t year) const { return is_interval || year > 0 ? year : 1 - year; }
};

int64_t NumberOf(const TimeToken& token, const Moment& moment) {
  const CivilDate& date = moment.date;
  const int64_t hours = moment.micros / kMicrosPerHour;
  switch (token.field) {
    case kCentury:
      if (moment.is_interval) return date.year / 100;
      return date.year > 0 ? (date.year + 99) / 100 : date.year / 100 - 1;
    case kYear:
    case kIsoYear: {
      const int64_t year = moment.shown(token.field == kYear ? date.year : IsoYear(moment.days));
      return token.width == 4 ? year : year % static_cast<int64_t>(kPowersOfTen[token.width]);
    }
    case kQuarter:
      return (date.month - 1) / 3 + 1;
    case kMonth:
      return date.month;
    case kWeekOfYear:
      return (moment.day_of_year() - 1) / 7 + 1;
    case kIsoWeek:
      return IsoWeek(moment.days);
    case kWeekOfMonth:
      return (int64_t{date.day} - 1) / 7 + 1;
    case kDayOfYear:
      return moment.day_of_year();
    case kIsoDayOfYear:
      return (IsoWeek(moment.days) - 1) * 7 + moment.days - MondayOf(moment.days) + 1;
    case kDay:
      return date.day;
    case kDayOfWeek:
      return DayOfWeek(moment.days) + 1;
    case kIsoDayOfWeek:
      return moment.days - MondayOf(moment.days) + 1;
    case kJulian:
      return moment.days + kJulianDayOf1970;
    case kHour12:
      return hours % 12 == 0 ? 12 : hours % 12;
    case kHour24:
      return hours;
    case kMinute:
      return moment.micros / kMicrosPerMinute % 60;
    case kSecond:
      return moment.micros / kMicrosPerSecond % 60;
    case kSecondOfDay:
      return moment.micros / kMicrosPerSecond;
    case kFraction:
      return moment.micros % kMicrosPerSecond / static_cast<int64_t>(kPowersOfTen[6 - token.width]);
    case kZoneMinute:
      return std::abs(moment.offset()) / 60 % 60;
    default:
      UNREACHABLE();
  }
}

void AppendNumber(const TimeToken& token, const Moment& moment, std::string& out) {
  if (token.field == kQuarter && moment.date.month == 0) return;
  const int64_t number = NumberOf(token, moment);
  const bool padded = !token.trimmed || token.field == kFraction || token.field == kZoneMinute;
  const bool sign_takes_a_digit = token.field == kDay || token.field == kDayOfYear ||
                                  token.field == kFraction || token.field == kWeekOfYear;
  out +=
      fmt::format("{:0{}}", number, padded ? token.width + (number < 0 && !sign_takes_a_digit) : 1);
  if (!token.ordinal.empty()) out += InCaseOf(token.ordinal, OrdinalSuffix(number));
}

void AppendName(const TimeToken& token, std::string_view name, std::string& out) {
  name = name.substr(0, token.width);
  out += InCaseOf(token.text, name);
  if (!token.trimmed) out.append(token.width - name.size(), ' ');
}

void AppendToken(const TimeToken& token, const Moment& moment, std::string& out) {
  const CivilDate& date = moment.date;
  const bool dotted = token.width == 4;
  switch (token.field) {
    case kLiteral:
      out += token.text;
      return;
    case kEra:
      return AppendName(token, date.year > 0 ? (dotted ? "A.D." : "AD") : (dotted ? "B.C." : "BC"),
                        out);
    case kMeridiem:
      return AppendName(token,
                        moment.micros / kMicrosPerHour % 24 < 12 ? (dotted ? "A.M." : "AM")
                                                                 : (dotted ? "P.M." : "PM"),
                        out);
    case kMonthName:
      return AppendName(token, kMonthNames[date.month - 1], out);
    case kDayName:
      return AppendName(token, kDayNames[DayOfWeek(moment.days)], out);
    case kRomanMonth:
      if (date.month == 0 && date.year == 0) return;
      return AppendName(
          token,
          RomanNumeral(date.month == 0 ? (date.year > 0 ? 12 : 1) : FloorModulo(date.month, 13)),
          out);
    case kYearWithComma:
      out +=
          fmt::format("{},{:03}", moment.shown(date.year) / 1000, moment.shown(date.year) % 1000);
      return;
    case kZoneName:
      if (moment.zone != nullptr)
        out += InCaseOf(token.text, moment.zone->AbbreviationAt(moment.utc));
      return;
    case kZoneHour:
      out +=
          fmt::format("{}{:02}", moment.offset() < 0 ? '-' : '+', std::abs(moment.offset()) / 3600);
      return;
    case kOffset:
      return AppendOffset(moment.offset() / 60 * 60, false, out);
    default:
      return AppendNumber(token, moment, out);
  }
}

Result<Vector> ToChar(const Call& call) {
  const std::string_view format = Operand<std::string_view>(call[1])[0];
  const std::vector<TimeToken> tokens = ParseTimeTemplate(format);
  std::string text;
  const auto print = [&](const Moment& moment) -> Result<Datum> {
    text.clear();
    for (const TimeToken& token : tokens) {
      if (moment.is_interval && token.field >= kEra && token.field <= kOffset) {
        return Error(sqlstate::kInvalidDatetimeFormat,
                     "invalid format specification for an interval value");
      }
      AppendToken(token, moment, text);
    }
    return format.empty() ? Datum() : text;
  };
  if (call[0].type().id == TypeId::kInterval) {
    return Map(call, [&](Interval value) {
      const CivilDate date = {value.months / 12, value.months % 12, value.days};
      return print({true, date, ToDays({date.year, std::max(date.month, 1), 1}) + date.day - 1,
                    value.micros});
    });
  }
  const TimeZone* zone = call[0].type().id == TypeId::kTimestampTz ? &call.context.zone() : nullptr;
  return Map(call, [&](int64_t timestamp) -> Result<Datum> {
    if (IsInfinite(timestamp)) return Datum();
    const int64_t local = zone == nullptr ? timestamp : TRY(ToLocal(timestamp, *zone));
    return print({false, ToCivil(DayOf(local)), DayOf(local), TimeOf(local), zone, timestamp});
  });
}

}  // namespace

void RegisterTimeFormat(FunctionRegistry& registry) {
  constexpr Kernel kToChar = WithConstant<1, ToChar>;
  registry.Define("to_char", "The moment or interval by a template such as 'YYYY-MM-DD HH24:MI'.")
      .Add("timestamp, text -> text", kToChar)
      .Add("timestamptz, text -> text", kToChar)
      .Stable()
      .Add("interval, text -> text", kToChar);
}

}  // namespace colonnade::sql
