#include "base/types/zone_rules.h"

#include <algorithm>

#include "base/types/ascii.h"
#include "base/types/calendar.h"

namespace colonnade {
namespace {

// A signed big-endian integer. Past the end of the bytes it is zero.
int64_t ConsumeInteger(std::string_view& bytes, size_t width) {
  uint64_t bits = 0;
  for (const char byte : bytes.substr(0, width)) bits = bits << 8 | static_cast<uint8_t>(byte);
  bytes.remove_prefix(std::min(width, bytes.size()));
  const size_t unused = 64 - 8 * width;
  return static_cast<int64_t>(bits << unused) >> unused;
}

struct TzifHeader {
  size_t BodyBytes(size_t time_bytes) const {
    return transitions * (time_bytes + 1) + periods * 6 + name_bytes +
           leap_seconds * (time_bytes + 4) + standard_flags + universal_flags;
  }
  size_t universal_flags, standard_flags, leap_seconds, transitions, periods, name_bytes;
};

// Nothing unless the body that it announces is there too.
std::optional<TzifHeader> ConsumeHeader(std::string_view& bytes, size_t time_bytes) {
  if (bytes.size() < 44 || !bytes.starts_with("TZif")) return std::nullopt;
  bytes.remove_prefix(20);
  const auto count = [&]() -> size_t { return static_cast<uint32_t>(ConsumeInteger(bytes, 4)); };
  const TzifHeader header = {count(), count(), count(), count(), count(), count()};
  if (header.periods == 0 || header.BodyBytes(time_bytes) > bytes.size()) return std::nullopt;
  return header;
}

// [+-]hours[:minutes[:seconds]]
std::optional<int32_t> ConsumeSeconds(std::string_view& text) {
  const int sign = ConsumeSign(text) ? -1 : 1;
  int32_t seconds = 0;
  for (int32_t unit = 3600; unit > 0 && (unit == 3600 || Consume(text, ':')); unit /= 60) {
    const std::string_view digits = ConsumeWhile(text, IsDigit);
    if (digits.empty() || DigitsValue(digits) > (unit == 3600 ? 167 : 59)) return std::nullopt;
    seconds += DigitsValue(digits) * unit;
  }
  return sign * seconds;
}

std::string ConsumeAbbreviation(std::string_view& text) {
  const bool quoted = Consume(text, '<');
  std::string name(ConsumeWhile(text, [&](char c) { return quoted ? c != '>' : IsLetter(c); }));
  if (quoted) Consume(text, '>');
  std::ranges::transform(name, name.begin(), ToUpper);
  return name;
}

// ,Mmonth.week.weekday[/time]
bool ConsumeChange(std::string_view& text, ZoneRules::Change& change) {
  const auto number_after = [&](char lead) {
    return Consume(text, lead) ? DigitsValue(ConsumeWhile(text, IsDigit)) : -1;
  };
  if (!Consume(text, ',')) return false;
  change = {number_after(text.starts_with('m') ? 'm' : 'M'), number_after('.'), number_after('.')};
  if (Consume(text, '/')) {
    const std::optional<int32_t> seconds = ConsumeSeconds(text);
    if (!seconds) return false;
    change.local_seconds = *seconds;
  }
  return change.month >= 1 && change.month <= 12 && change.week >= 1 && change.week <= 5 &&
         change.weekday >= 0 && change.weekday <= 6;
}

int64_t InstantOf(const ZoneRules::Change& change, int64_t year, int32_t offset_before) {
  const int64_t first = ToDays({year, change.month, 1});
  int64_t day = FloorModulo(change.weekday - DayOfWeek(first), 7) + 7 * (change.week - 1);
  if (day >= DaysInMonth(year, change.month)) day -= 7;
  return (first + day) * kSecondsPerDay + change.local_seconds - offset_before;
}

}  // namespace

std::optional<ZoneRules> ZoneRules::FromTzif(std::string_view bytes) {
  const std::optional<TzifHeader> legacy = ConsumeHeader(bytes, 4);
  if (!legacy) return std::nullopt;
  bytes.remove_prefix(legacy->BodyBytes(4));
  const std::optional<TzifHeader> header = ConsumeHeader(bytes, 8);
  if (!header || header->leap_seconds > 0) return std::nullopt;

  ZoneRules rules = {.yearly = ParsePosix(TrimSpace(bytes.substr(header->BodyBytes(8))))};
  for (size_t i = 0; i < header->transitions; ++i) {
    rules.transitions.push_back(ConsumeInteger(bytes, 8));
  }
  for (size_t i = 0; i < header->transitions; ++i) {
    rules.period_after.push_back(ConsumeInteger(bytes, 1));
    if (rules.period_after.back() >= header->periods) return std::nullopt;
  }
  const std::string_view names = bytes.substr(header->periods * 6, header->name_bytes);
  for (size_t i = 0; i < header->periods; ++i) {
    const auto offset = static_cast<int32_t>(ConsumeInteger(bytes, 4));
    const size_t name_at = ConsumeInteger(bytes, 2) & 0xFF;  // After a flag for summer time.
    const std::string_view name = names.substr(std::min(name_at, names.size()));
    rules.periods.push_back({offset, std::string(name.substr(0, name.find('\0')))});
  }
  return rules;
}

std::optional<ZoneRules::Yearly> ZoneRules::ParsePosix(std::string_view text) {
  Yearly yearly;
  yearly.standard.abbreviation = ConsumeAbbreviation(text);
  const std::optional<int32_t> west = ConsumeSeconds(text);
  if (!west) return std::nullopt;
  yearly.standard.offset = -*west;
  if (text.empty()) return yearly;

  yearly.summer = {yearly.standard.offset + 3600, ConsumeAbbreviation(text)};
  if (yearly.summer->abbreviation.empty()) return std::nullopt;
  if (!text.empty() && text[0] != ',') {
    const std::optional<int32_t> summer_west = ConsumeSeconds(text);
    if (!summer_west) return std::nullopt;
    yearly.summer->offset = -*summer_west;
  }
  const bool whole = text.empty() || (ConsumeChange(text, yearly.summer_begins) &&
                                      ConsumeChange(text, yearly.summer_ends) && text.empty());
  return whole ? std::optional(yearly) : std::nullopt;
}

const ZoneRules::Period& ZoneRules::PeriodAt(int64_t instant) const {
  if (!yearly || (!transitions.empty() && instant < transitions.back())) {
    const size_t passed = std::ranges::upper_bound(transitions, instant) - transitions.begin();
    return periods[passed == 0 ? 0 : period_after[passed - 1]];
  }
  if (!yearly->summer) return yearly->standard;
  const int64_t year = ToCivil(FloorDivide(instant + yearly->standard.offset, kSecondsPerDay)).year;
  const int64_t begin = InstantOf(yearly->summer_begins, year, yearly->standard.offset);
  const int64_t end = InstantOf(yearly->summer_ends, year, yearly->summer->offset);
  const bool summer =
      begin < end ? instant >= begin && instant < end : instant >= begin || instant < end;
  return summer ? *yearly->summer : yearly->standard;
}

}  // namespace colonnade
