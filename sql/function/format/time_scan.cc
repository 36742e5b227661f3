// to_date and to_timestamp by a template.
#include <algorithm>
#include <map>

#include "base/types/ascii.h"
#include "base/types/datetime.h"
#include "base/types/numeric.h"
#include "sql/function/builtins.h"
#include "sql/function/format/template.h"
#include "sql/function/kernel.h"
#include "sql/function/text/strings.h"

namespace colonnade::sql {
namespace {

using enum TimeField;
using Text = std::string_view;

bool IsNumber(TimeField field) {
  return field != kLiteral && field != kEra && field != kMonthName && field != kDayName &&
         field != kRomanMonth && field != kMeridiem && field != kZoneHour;
}

bool IsSeparator(char c) { return c > ' ' && c < 0x7F && !IsAlphanumeric(c); }

class TimeScanner {
 public:
  explicit TimeScanner(Text text) : text_(text), rest_(text) {}

  Status Scan(const std::vector<TimeToken>& tokens) {
    for (size_t i = 0; i < tokens.size() && !rest_.empty(); ++i) {
      const TimeToken& token = tokens[i];
      if (token.field == kLiteral) {
        SkipLiteral(token.text);
        continue;
      }
      ConsumeWhile(rest_, IsSpace);
      const TimeToken* next = i + 1 < tokens.size() ? &tokens[i + 1] : nullptr;
      // A number that runs into the next one has a fixed width.
      const bool crowded =
          next != nullptr && !token.trimmed && token.ordinal.empty() &&
          (IsNumber(next->field) || (next->field == kLiteral && IsDigit(next->text[0])));
      TRY(ScanField(token, crowded));
      if (!token.ordinal.empty()) rest_.remove_prefix(PrefixBytes(rest_, 2));
      skipped_spaces_ = ConsumeWhile(rest_, IsSpace).size();
    }
    return Ok();
  }

  Result<int64_t> Days() const {
    if (Has(kJulian)) return Get(kJulian) - kJulianDayOf1970;
    const bool iso = Has(kIsoYear) || Has(kIsoWeek) || Has(kIsoDayOfYear) || Has(kIsoDayOfWeek);
    if (iso && (Has(kYear) || Has(kMonth) || Has(kDay) || Has(kDayOfYear))) {
      return Error(sqlstate::kInvalidDatetimeFormat, "invalid combination of date conventions");
    }
    int64_t year = Get(iso ? kIsoYear : kYear);
    if (Has(kCentury) && (short_year_ || year == 0)) {
      year = (Get(kCentury) - 1) * 100 + (year == 0 ? 1 : (year - 1) % 100 + 1);
    }
    if (Get(kEra) != 0) year = -year;
    if (year < 0) ++year;
    const int64_t first_monday = MondayOf(ToDays({year, 1, 4}));
    if (Has(kIsoDayOfYear)) return first_monday + Get(kIsoDayOfYear) - 1;
    if (Has(kIsoWeek)) return first_monday + (Get(kIsoWeek) - 1) * 7 + Get(kIsoDayOfWeek, 1) - 1;
    if (!Has(kMonth) && (Has(kDayOfYear) || Has(kWeekOfYear))) {
      const int64_t day = Get(kDayOfYear, Get(kWeekOfYear) * 7 - 6);
      if (day < 1 || day > 365 + IsLeapYear(year)) return OutOfRange();
      return ToDays({year, 1, 1}) + day - 1;
    }
    const int64_t day = Has(kWeekOfMonth) ? Get(kWeekOfMonth) * 7 - 6 : Get(kDay);
    const CivilDate date = {year, static_cast<int32_t>(Get(kMonth) == 0 ? 1 : Get(kMonth)),
                            static_cast<int32_t>(day == 0 ? 1 : std::clamp<int64_t>(day, -1, 32))};
    if (!IsValid(date)) return OutOfRange();
    return ToDays(date);
  }

  Result<int64_t> Micros() const {
    int64_t hour = Get(kHour24);
    if (Has(kHour12) || Has(kMeridiem)) {
      hour = Get(kHour12, hour);
      if (hour < 1 || hour > 12) {
        return Error(sqlstate::kInvalidDatetimeFormat,
                     "hour \"{}\" is invalid for the 12-hour clock", hour);
      }
      hour = hour % 12 + 12 * Get(kMeridiem);
    }
    const auto within = [](int64_t value, int64_t end) { return value >= 0 && value < end; };
    if (!within(hour, 24) || !within(Get(kMinute), 60) || !within(Get(kSecond), 60) ||
        !within(Get(kSecondOfDay), kSecondsPerDay) || !within(Get(kFraction), kMicrosPerSecond)) {
      return OutOfRange();
    }
    return Get(kSecondOfDay, hour * 3600 + Get(kMinute) * 60 + Get(kSecond)) * kMicrosPerSecond +
           Get(kFraction);
  }

  Result<TimeZone> Zone(const TimeZone& fallback) const {
    if (!Has(kZoneHour) && !Has(kZoneMinute)) return fallback;
    if (Get(kZoneHour) < 0 || Get(kZoneHour) > 15 || Get(kZoneMinute) < 0 ||
        Get(kZoneMinute) > 59) {
      return Error(sqlstate::kInvalidTimeZoneDisplacement,
                   "time zone displacement out of range: \"{:.200}\"", text_);
    }
    return TimeZone::Fixed(
        static_cast<int32_t>((west_ ? -60 : 60) * (Get(kZoneHour) * 60 + Get(kZoneMinute))));
  }

 private:
  bool Has(TimeField field) const { return fields_.contains(field); }
  int64_t Get(TimeField field, int64_t fallback = 0) const {
    return Has(field) ? fields_.at(field) : fallback;
  }

  Error OutOfRange() const {
    return {sqlstate::kDatetimeOverflow, "date/time field value out of range: \"{:.200}\"", text_};
  }
  Error BadValue(const TimeToken& token) const {
    return {sqlstate::kInvalidDatetimeFormat, "invalid value for \"{}\" in \"{:.200}\"", token.text,
            text_};
  }

  // A blank or separator takes any one of those; any other character takes any character.
  void SkipLiteral(Text literal) {
    while (!literal.empty() && !rest_.empty()) {
      const char wanted = ConsumeCharacter(literal)[0];
      const bool loose = IsSpace(wanted) || IsSeparator(wanted);
      const bool was_skipped = skipped_spaces_ > 0;
      skipped_spaces_ -= was_skipped;
      if (loose ? !IsSpace(rest_[0]) && !IsSeparator(rest_[0]) : was_skipped) continue;
      // A minus sign after a blank may belong to a zone that comes next.
      const bool minus = ConsumeCharacter(rest_) == "-";
      if (!Has(kZoneHour)) west_ = minus && was_skipped;
    }
  }

  Status Set(const TimeToken& token, TimeField field, int64_t value) {
    if (fields_.try_emplace(field, value).first->second == value) return Ok();
    return Error(sqlstate::kInvalidDatetimeFormat,
                 "conflicting values for \"{}\" field in formatting string", token.text);
  }

  // The number of the longest name that the text goes on with, from `first`.
  template <typename NameOf>
  Status ScanName(const TimeToken& token, TimeField field, int first, int last, NameOf name_of) {
    size_t longest = 0;
    int found = 0;
    for (int number = first; number <= last; ++number) {
      const std::string name(Text(name_of(number)).substr(0, token.width));
      if (name.size() <= longest || !EqualsIgnoringCase(rest_.substr(0, name.size()), name))
        continue;
      longest = name.size();
      found = number;
    }
    rest_.remove_prefix(longest);
    return longest == 0 ? BadValue(token) : Set(token, field, found);
  }

  Status ScanField(const TimeToken& token, bool crowded) {
    const bool dotted = token.width == 4;
    switch (token.field) {
      case kEra:
        return ScanName(token, kEra, 0, 1, [&](int bc) {
          return bc != 0 ? (dotted ? "b.c." : "bc") : (dotted ? "a.d." : "ad");
        });
      case kMeridiem:
        return ScanName(token, kMeridiem, 0, 1, [&](int pm) {
          return pm != 0 ? (dotted ? "p.m." : "pm") : (dotted ? "a.m." : "am");
        });
      case kMonthName:
        return ScanName(token, kMonth, 1, 12, [](int month) { return kMonthNames[month - 1]; });
      case kRomanMonth:
        return ScanName(token, kMonth, 1, 12, RomanNumeral);
      case kDayName:
        return ScanName(token, kDayName, 0, 6, [](int day) { return kDayNames[day]; });
      case kZoneName:
      case kOffset:
      case kYearWithComma:
        return Error(sqlstate::kFeatureNotSupported,
                     "formatting field \"{}\" is only supported in to_char", token.text);
      case kZoneHour:
        if (rest_.find_first_of("+-") == 0) west_ = ConsumeSign(rest_);
        [[fallthrough]];
      default:
        return ScanNumber(token, crowded);
    }
  }

  Status ScanNumber(const TimeToken& token, bool crowded) {
    const bool negative = ConsumeSign(rest_);
    const size_t width = token.field == kSecondOfDay ? 5 : token.width;
    Text field = crowded ? rest_.substr(0, width) : rest_;
    const Text digits = ConsumeWhile(field, IsDigit);
    if (digits.empty() || (crowded && digits.size() < width)) return BadValue(token);
    if (digits.size() > 9) return OutOfRange();
    rest_.remove_prefix(digits.size());
    int64_t value = negative ? -DigitsValue(digits) : DigitsValue(digits);
    if (token.field == kFraction) {
      value *= static_cast<int64_t>(
          kPowersOfTen[6 - std::min(digits.size(), token.text.size() == 2 ? width : 6)]);
    } else if ((token.field == kYear || token.field == kIsoYear) && token.width < 4 &&
               digits.size() < 4) {
      // The nearest to 2020.
      value += value < 70 ? 2000 : value < 100 ? 1900 : value < 520 ? 2000 : 1000;
      short_year_ = true;
    }
    return Set(token, token.field, value);
  }

  const Text text_;
  Text rest_;
  size_t skipped_spaces_ =
      0;  // After the last field; they stand in for the template's next characters.
  std::map<TimeField, int64_t> fields_;
  bool short_year_ = false;
  bool west_ = false;
};

Result<Vector> ScanMoments(const Call& call) {
  const std::vector<TimeToken> tokens = ParseTimeTemplate(Operand<Text>(call[1])[0]);
  return Map(call, [&](Text text) -> Result<Value> {
    TimeScanner scanner(text);
    TRY(scanner.Scan(tokens));
    const int64_t days = TRY(scanner.Days());
    const int64_t micros = TRY(scanner.Micros());
    if (call.result_type.id == TypeId::kDate)
      return Value::Of(TypeId::kDate, TRY(CheckedDate(days)));
    return Value::Of(TypeId::kTimestampTz, TRY(ToUtc(TRY(MakeTimestamp(days, micros)),
                                                     TRY(scanner.Zone(call.context.zone())))));
  });
}

}  // namespace

void RegisterTimeScan(FunctionRegistry& registry) {
  registry.Define("to_date", "The date in a text, read by a template.")
      .Add("text, text -> date", WithConstant<1, ScanMoments>);
  registry.Define("to_timestamp", "The moment in a text, read by a template.", kStable)
      .Add("text, text -> timestamptz", WithConstant<1, ScanMoments>);
}

}  // namespace colonnade::sql
