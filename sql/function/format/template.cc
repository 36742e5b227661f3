#include "sql/function/format/template.h"

#include <algorithm>
#include <cstdlib>

#include "base/types/ascii.h"
#include "sql/function/text/strings.h"

namespace colonnade::sql {
namespace {

struct Keyword {
  std::string_view name;
  TimeField field;
  int width;
};

// The first that fits is taken, so a keyword comes before those that it starts with.
using enum TimeField;
constexpr Keyword kKeywords[] = {
    {"A.D.", kEra, 4},
    {"B.C.", kEra, 4},
    {"AD", kEra, 2},
    {"BC", kEra, 2},
    {"A.M.", kMeridiem, 4},
    {"P.M.", kMeridiem, 4},
    {"AM", kMeridiem, 2},
    {"PM", kMeridiem, 2},
    {"CC", kCentury, 2},
    {"Day", kDayName, 9},
    {"Dy", kDayName, 3},
    {"DDD", kDayOfYear, 3},
    {"DD", kDay, 2},
    {"D", kDayOfWeek, 1},
    {"FF1", kFraction, 1},
    {"FF2", kFraction, 2},
    {"FF3", kFraction, 3},
    {"FF4", kFraction, 4},
    {"FF5", kFraction, 5},
    {"FF6", kFraction, 6},
    {"HH24", kHour24, 2},
    {"HH12", kHour12, 2},
    {"HH", kHour12, 2},
    {"IDDD", kIsoDayOfYear, 3},
    {"ID", kIsoDayOfWeek, 1},
    {"IW", kIsoWeek, 2},
    {"IYYY", kIsoYear, 4},
    {"IYY", kIsoYear, 3},
    {"IY", kIsoYear, 2},
    {"I", kIsoYear, 1},
    {"J", kJulian, 1},
    {"MI", kMinute, 2},
    {"MM", kMonth, 2},
    {"Month", kMonthName, 9},
    {"Mon", kMonthName, 3},
    {"MS", kFraction, 3},
    {"OF", kOffset, 0},
    {"Q", kQuarter, 1},
    {"RM", kRomanMonth, 4},
    {"SSSSS", kSecondOfDay, 1},
    {"SSSS", kSecondOfDay, 1},
    {"SS", kSecond, 2},
    {"TZH", kZoneHour, 2},
    {"TZM", kZoneMinute, 2},
    {"TZ", kZoneName, 0},
    {"US", kFraction, 6},
    {"WW", kWeekOfYear, 2},
    {"W", kWeekOfMonth, 1},
    {"Y,YYY", kYearWithComma, 1},
    {"YYYY", kYear, 4},
    {"YYY", kYear, 3},
    {"YY", kYear, 2},
    {"Y", kYear, 1},
};

// The keyword as it is listed, or all in one case.
std::string_view ConsumeKeyword(std::string_view& rest, std::string_view name) {
  const std::string_view written = rest.substr(0, name.size());
  if (!EqualsIgnoringCase(written, name) ||
      (written != name && written != InCaseOf("A", name) && written != Lowered(name))) {
    return "";
  }
  rest.remove_prefix(name.size());
  return written;
}

}  // namespace

std::string ConsumeLiteral(std::string_view& rest) {
  if (rest.starts_with("\\\"")) {
    rest.remove_prefix(1);
  } else if (Consume(rest, '"')) {
    std::string quoted;
    while (!rest.empty() && !Consume(rest, '"')) {
      if (rest.size() > 1) Consume(rest, '\\');
      quoted += ConsumeCharacter(rest);
    }
    return quoted;
  }
  return std::string(ConsumeCharacter(rest));
}

std::string RomanNumeral(int64_t number) {
  constexpr std::pair<int, std::string_view> kSymbols[] = {
      {1000, "M"}, {900, "CM"}, {500, "D"}, {400, "CD"}, {100, "C"}, {90, "XC"}, {50, "L"},
      {40, "XL"},  {10, "X"},   {9, "IX"},  {5, "V"},    {4, "IV"},  {1, "I"}};
  std::string numeral;
  for (const auto& [value, symbol] : kSymbols) {
    for (; number >= value; number -= value) numeral += symbol;
  }
  return numeral;
}

std::string_view OrdinalSuffix(int64_t number) {
  const int64_t last = std::abs(number % 100) / 10 == 1 ? 0 : std::abs(number % 10);
  return last == 1 ? "st" : last == 2 ? "nd" : last == 3 ? "rd" : "th";
}

std::string InCaseOf(std::string_view keyword, std::string_view text) {
  if (keyword == Lowered(keyword)) return Lowered(text);
  std::string result(text);
  if (std::ranges::equal(keyword, keyword, {}, ToUpper))
    std::ranges::transform(result, result.begin(), ToUpper);
  return result;
}

std::vector<TimeToken> ParseTimeTemplate(std::string_view text) {
  std::vector<TimeToken> tokens;
  while (!text.empty()) {
    TimeToken token;
    token.trimmed = !ConsumeKeyword(text, "FM").empty() || !ConsumeKeyword(text, "TM").empty();
    if (!ConsumeKeyword(text, "FX").empty() || text.empty()) continue;
    for (const Keyword& keyword : kKeywords) {
      token.text = ConsumeKeyword(text, keyword.name);
      if (token.text.empty()) continue;
      token.field = keyword.field;
      token.width = keyword.width;
      token.ordinal = ConsumeKeyword(text, "TH");
      break;
    }
    if (token.field == kLiteral) token.text = ConsumeLiteral(text);
    tokens.push_back(std::move(token));
  }
  return tokens;
}

}  // namespace colonnade::sql
