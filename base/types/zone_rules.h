#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace colonnade {

// The history of one time zone. Instants are seconds since 1970.
struct ZoneRules {
  struct Period {
    int32_t offset = 0;  // Seconds east of Greenwich.
    std::string abbreviation;
  };
  // A yearly change of clocks, on the given weekday of a month. Week 5 is the last.
  struct Change {
    int32_t month = 0;
    int32_t week = 0;
    int32_t weekday = 0;
    int32_t local_seconds = 2 * 3600;
  };
  // What POSIX's TZ strings describe, such as "CET-1CEST,M3.5.0,M10.5.0/3".
  struct Yearly {
    Period standard;
    std::optional<Period> summer;
    Change summer_begins = {3, 2, 0};
    Change summer_ends = {11, 1, 0};
  };

  // From a file in the TZif format (RFC 8536), of version 2 or later.
  static std::optional<ZoneRules> FromTzif(std::string_view bytes);
  static std::optional<Yearly> ParsePosix(std::string_view text);

  const Period& PeriodAt(int64_t instant) const;

  std::vector<Period> periods;  // The first also holds before any transition.
  std::vector<int64_t> transitions;
  std::vector<uint8_t> period_after;  // For each transition.
  std::optional<Yearly> yearly;       // After the last transition.
};

}  // namespace colonnade
