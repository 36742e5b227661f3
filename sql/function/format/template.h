#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// The templates of to_char, to_date, to_timestamp and to_number.
namespace colonnade::sql {

// Takes literal text from a template: one character, or all that is in double quotes.
std::string ConsumeLiteral(std::string_view& rest);

std::string RomanNumeral(int64_t number);        // From 1 to 3999, in capitals.
std::string_view OrdinalSuffix(int64_t number);  // "st", "nd", "rd" or "th".

// In the case of the keyword that asked for it: all upper, all lower, or else as it is.
std::string InCaseOf(std::string_view keyword, std::string_view text);

// clang-format off
enum class TimeField : uint8_t {
  kLiteral,
  // Those of a date, which an interval lacks.
  kEra, kMonthName, kDayName, kDayOfWeek, kIsoDayOfWeek, kZoneName, kZoneHour, kZoneMinute, kOffset,
  // The others.
  kCentury, kYear, kYearWithComma, kIsoYear, kQuarter, kMonth, kRomanMonth, kWeekOfYear, kIsoWeek,
  kWeekOfMonth, kDayOfYear, kIsoDayOfYear, kDay, kJulian, kMeridiem, kHour12, kHour24, kMinute,
  kSecond, kSecondOfDay, kFraction,
};
// clang-format on

struct TimeToken {
  TimeField field = TimeField::kLiteral;
  int width = 0;         // Digits of a number, or letters of a name.
  std::string text;      // A literal, or the keyword as it was written.
  bool trimmed = false;  // After FM.
  std::string ordinal;   // "TH", "th" or nothing.
};

std::vector<TimeToken> ParseTimeTemplate(std::string_view text);

}  // namespace colonnade::sql
