#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <string_view>

// The proleptic Gregorian calendar. Days count from 1970-01-01, and the year 0 is 1 BC.
namespace colonnade {

inline constexpr int64_t kMicrosPerSecond = 1'000'000;
inline constexpr int64_t kMicrosPerMinute = 60 * kMicrosPerSecond;
inline constexpr int64_t kMicrosPerHour = 60 * kMicrosPerMinute;
inline constexpr int64_t kMicrosPerDay = 24 * kMicrosPerHour;
inline constexpr int64_t kSecondsPerDay = 86'400;

// The day from which timestamps count, and its distance from 1970.
inline constexpr int32_t kTimestampEpochDay = 10'957;
inline constexpr int64_t kTimestampEpochMicros = kTimestampEpochDay * kMicrosPerDay;
inline constexpr int32_t kJulianDayOf1970 = 2'440'588;

inline constexpr std::array<std::string_view, 12> kMonthNames = {
    "January", "February", "March",     "April",   "May",      "June",
    "July",    "August",   "September", "October", "November", "December"};
inline constexpr std::array<std::string_view, 7> kDayNames = {
    "Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"};

// The divisor is positive.
constexpr int64_t FloorDivide(int64_t value, int64_t divisor) {
  return value / divisor - (value % divisor < 0);
}
constexpr int64_t FloorModulo(int64_t value, int64_t divisor) {
  return value % divisor + (value % divisor < 0 ? divisor : 0);
}

// A date or timestamp of 'infinity' or '-infinity' is its integer's largest or smallest value.
template <typename T>
inline constexpr T kInfinity = std::numeric_limits<T>::max();
template <typename T>
inline constexpr T kMinusInfinity = std::numeric_limits<T>::min();
template <typename T>
constexpr bool IsInfinite(T moment) {
  return moment == kInfinity<T> || moment == kMinusInfinity<T>;
}

struct CivilDate {
  int64_t year;
  int32_t month;  // From 1.
  int32_t day;    // From 1.
};

constexpr bool IsLeapYear(int64_t year) {
  return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
}
constexpr int32_t DaysInMonth(int64_t year, int32_t month) {
  return month == 2 ? 28 + IsLeapYear(year) : 30 + ((month + month / 8) & 1);
}
constexpr bool IsValid(const CivilDate& date) {
  return date.month >= 1 && date.month <= 12 && date.day >= 1 &&
         date.day <= DaysInMonth(date.year, date.month);
}

// Both directions count in years that start in March, from a year so early that nothing is
// negative: leap days then fall at the end, and divisions are cheap.
inline constexpr int64_t kShiftYears = int64_t{400} << 24;
inline constexpr int64_t kShiftDays = kShiftYears / 400 * 146'097 + 719'468;

constexpr int64_t ToDays(const CivilDate& date) {
  const auto year = static_cast<uint64_t>(date.year + kShiftYears - (date.month <= 2));
  const auto month = static_cast<uint32_t>(date.month + (date.month <= 2 ? 9 : -3));
  const uint64_t days = year * 365 + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5;
  return static_cast<int64_t>(days) + date.day - 1 - kShiftDays;
}

constexpr CivilDate ToCivil(int64_t days) {
  const uint64_t quarters = 4 * static_cast<uint64_t>(days + kShiftDays) + 3;
  const auto quarters_of_century = static_cast<uint32_t>(quarters % 146'097) | 3;
  const uint32_t day_of_year = quarters_of_century % 1461 / 4;
  const uint32_t month = (5 * day_of_year + 2) / 153;
  const auto year = static_cast<int64_t>(quarters / 146'097 * 100 + quarters_of_century / 1461);
  return {year - kShiftYears + (month >= 10),
          static_cast<int32_t>(month >= 10 ? month - 9 : month + 3),
          static_cast<int32_t>(day_of_year - (153 * month + 2) / 5 + 1)};
}

// Sunday is 0.
constexpr int32_t DayOfWeek(int64_t days) { return static_cast<int32_t>(FloorModulo(days + 4, 7)); }
constexpr int64_t MondayOf(int64_t days) { return days - FloorModulo(days + 3, 7); }
constexpr int64_t DayOfYear(int64_t days) { return days - ToDays({ToCivil(days).year, 1, 1}) + 1; }
// An ISO week belongs to the year of its Thursday.
constexpr int64_t IsoYear(int64_t days) { return ToCivil(MondayOf(days) + 3).year; }
constexpr int64_t IsoWeek(int64_t days) { return (DayOfYear(MondayOf(days) + 3) + 6) / 7; }

constexpr int64_t DayOf(int64_t timestamp) {
  return FloorDivide(timestamp, kMicrosPerDay) + kTimestampEpochDay;
}
constexpr int64_t TimeOf(int64_t timestamp) { return FloorModulo(timestamp, kMicrosPerDay); }

inline constexpr int64_t kFirstDay = -kJulianDayOf1970;
inline constexpr int64_t kDateEnd = ToDays({5'874'898, 1, 1});
inline constexpr int64_t kTimestampBegin = (kFirstDay - kTimestampEpochDay) * kMicrosPerDay;
inline constexpr int64_t kTimestampEnd =
    (ToDays({294'277, 1, 1}) - kTimestampEpochDay) * kMicrosPerDay;

}  // namespace colonnade
