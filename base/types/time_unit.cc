#include "base/types/time_unit.h"

#include <iterator>
#include <string>

#include "base/types/ascii.h"
#include "base/types/calendar.h"

namespace colonnade {

std::optional<TimeUnit> FindTimeUnit(std::string_view name) {
  static constexpr std::string_view kSpellings[] = {
      " microsecond microseconds us usec usecs usecond useconds ",
      " millisecond milliseconds ms msec msecs msecond mseconds ",
      " second seconds s sec secs ",
      " minute minutes m min mins ",
      " hour hours h hr hrs ",
      " day days d ",
      " week weeks w ",
      " month months mon mons ",
      " quarter qtr ",
      " year years y yr yrs ",
      " decade decades dec decs ",
      " century centuries c cent ",
      " millennium millenniums millennia mil mils ",
      " dow ",
      " isodow ",
      " doy ",
      " isoyear ",
      " julian j ",
      " epoch ",
      " timezone ",
      " timezone_hour timezone_h ",
      " timezone_minute timezone_m ",
  };
  static_assert(std::size(kSpellings) == static_cast<size_t>(TimeUnit::kZoneMinute) + 1);
  if (name.find(' ') != std::string_view::npos) return std::nullopt;
  const std::string word = ' ' + Lowered(name) + ' ';
  for (size_t i = 0; i < std::size(kSpellings); ++i) {
    if (kSpellings[i].find(word) != std::string_view::npos) return static_cast<TimeUnit>(i);
  }
  return std::nullopt;
}

int64_t MicrosIn(TimeUnit unit) {
  static constexpr int64_t kMicros[] = {1,
                                        1000,
                                        kMicrosPerSecond,
                                        kMicrosPerMinute,
                                        kMicrosPerHour,
                                        kMicrosPerDay,
                                        7 * kMicrosPerDay};
  return kMicros[static_cast<size_t>(unit)];
}

int32_t MonthsIn(TimeUnit unit) {
  static constexpr int32_t kMonths[] = {1, 3, 12, 120, 1200, 12'000};
  return kMonths[static_cast<size_t>(unit) - static_cast<size_t>(TimeUnit::kMonth)];
}

}  // namespace colonnade
