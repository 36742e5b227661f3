#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/result.h"

namespace colonnade {

struct ZoneRules;

// A zone of the system's tzdata, or a fixed offset. Cheap to copy, and safe from any thread.
// Timestamps count microseconds since 2000-01-01, and offsets seconds east of Greenwich.
class TimeZone {
 public:
  TimeZone() = default;  // UTC.
  static TimeZone Fixed(int32_t offset) { return {nullptr, offset}; }
  // "Europe/Paris", "UTC", "PST" or POSIX's "UTC+3" (which lies west), in any case; else 22023.
  static Result<TimeZone> Find(std::string_view name);
  // The same for the TimeZone setting, where a bare number counts hours to the east.
  static Result<TimeZone> FindSetting(std::string_view name);

  bool is_utc() const { return rules_ == nullptr && offset_ == 0; }
  int32_t OffsetAt(int64_t utc) const { return rules_ == nullptr ? offset_ : LookUp(utc); }
  // A local time that a change of clocks skips gets the offset before; one it repeats, that after.
  int32_t OffsetAtLocal(int64_t local) const;
  std::string AbbreviationAt(int64_t utc) const;

 private:
  TimeZone(const ZoneRules* rules, int32_t offset) : rules_(rules), offset_(offset) {}
  int32_t LookUp(int64_t utc) const;

  const ZoneRules* rules_ = nullptr;  // Loaded once and kept for good.
  int32_t offset_ = 0;
};

}  // namespace colonnade
