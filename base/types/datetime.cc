#include "base/types/datetime.h"

#include <cstdlib>

#include "base/types/numeric.h"

namespace colonnade {
namespace {

void AppendTwoDigits(uint64_t value, std::string& out) {
  out += static_cast<char>('0' + value / 10);
  out += static_cast<char>('0' + value % 10);
}

// Returns the era, which comes at the very end.
std::string_view AppendDay(int64_t days, std::string& out) {
  const CivilDate date = ToCivil(days);
  const int64_t year = date.year > 0 ? date.year : 1 - date.year;
  if (year >= 10'000) out += std::to_string(year / 10'000);
  AppendTwoDigits(year / 100 % 100, out);
  AppendTwoDigits(year % 100, out);
  AppendTwoDigits(date.month, out += '-');
  AppendTwoDigits(date.day, out += '-');
  return date.year > 0 ? "" : " BC";
}

}  // namespace

int64_t RoundMicros(int64_t micros, int32_t decimals) {
  if (decimals < 0 || decimals >= 6 || IsInfinite(micros)) return micros;
  const Int128 unit = kPowersOfTen[6 - decimals];
  const Int128 rounded = DivideRounding(micros, unit, Rounding::kHalfAwayFromZero) * unit;
  return static_cast<int64_t>(rounded == static_cast<int64_t>(rounded) ? rounded
                                                                       : micros / unit * unit);
}

void AppendDate(int32_t date, std::string& out) {
  out += !IsInfinite(date) ? AppendDay(date, out) : date > 0 ? "infinity" : "-infinity";
}

void AppendTime(uint64_t micros, std::string& out) {
  const uint64_t seconds = micros / kMicrosPerSecond;
  if (seconds / 3600 >= 100) out += std::to_string(seconds / 3600 / 100);
  AppendTwoDigits(seconds / 3600 % 100, out);
  AppendTwoDigits(seconds / 60 % 60, out += ':');
  AppendTwoDigits(seconds % 60, out += ':');
  uint64_t fraction = micros % kMicrosPerSecond;
  if (fraction != 0) out += '.';
  for (uint64_t unit = kMicrosPerSecond / 10; fraction != 0; fraction %= unit, unit /= 10) {
    out += static_cast<char>('0' + fraction / unit);
  }
}

void AppendOffset(int32_t seconds, bool always_minutes, std::string& out) {
  const int32_t size = std::abs(seconds);
  out += fmt::format("{}{:02}", seconds < 0 ? '-' : '+', size / 3600);
  if (always_minutes || size % 3600 != 0) AppendTwoDigits(size / 60 % 60, out += ':');
  if (size % 60 != 0) AppendTwoDigits(size % 60, out += ':');
}

void AppendTimestamp(int64_t timestamp, const TimeZone* zone, std::string& out,
                     TimestampStyle style) {
  if (IsInfinite(timestamp)) return AppendDate(TimestampToDate(timestamp), out);
  const int32_t offset = zone == nullptr ? 0 : zone->OffsetAt(timestamp);
  const int64_t local = timestamp + offset * kMicrosPerSecond;
  const std::string_view era = AppendDay(DayOf(local), out);
  AppendTime(TimeOf(local), out += style == TimestampStyle::kJson ? 'T' : ' ');
  if (zone != nullptr) AppendOffset(offset, style == TimestampStyle::kJson, out);
  out += era;
}

}  // namespace colonnade
