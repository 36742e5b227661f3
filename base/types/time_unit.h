#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace colonnade {

// The units of interval input, date_trunc and extract. Those up to kMillennium have a length, and
// rise in it.
enum class TimeUnit : uint8_t {
  kMicrosecond,
  kMillisecond,
  kSecond,
  kMinute,
  kHour,
  kDay,
  kWeek,
  kMonth,
  kQuarter,
  kYear,
  kDecade,
  kCentury,
  kMillennium,
  kDayOfWeek,
  kIsoDayOfWeek,
  kDayOfYear,
  kIsoYear,
  kJulian,
  kEpoch,
  kZone,
  kZoneHour,
  kZoneMinute,
};

// By any of PostgreSQL's spellings, in any case.
std::optional<TimeUnit> FindTimeUnit(std::string_view name);

// A unit up to kWeek has microseconds, and a longer one months.
int64_t MicrosIn(TimeUnit unit);
int32_t MonthsIn(TimeUnit unit);

}  // namespace colonnade
