#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"
#include "base/types/calendar.h"
#include "base/types/physical.h"
#include "base/types/time_zone.h"

// Dates, times and timestamps: ranges, conversions and text. Infinities pass through conversions.
namespace colonnade {

// These fail with 22008 outside the type's range.
inline Result<int32_t> CheckedDate(int64_t days) {
  if (days >= kFirstDay && days < kDateEnd) return static_cast<int32_t>(days);
  return Error(sqlstate::kDatetimeOverflow, "date out of range");
}
inline Result<int64_t> CheckedTimestamp(Int128 micros) {
  if (micros >= kTimestampBegin && micros < kTimestampEnd) return static_cast<int64_t>(micros);
  return Error(sqlstate::kDatetimeOverflow, "timestamp out of range");
}
inline Result<int64_t> MakeTimestamp(int64_t days, int64_t micros) {
  return CheckedTimestamp(Int128{days - kTimestampEpochDay} * kMicrosPerDay + micros);
}

inline Result<int64_t> DateToTimestamp(int32_t date) {
  if (IsInfinite(date)) return date > 0 ? kInfinity<int64_t> : kMinusInfinity<int64_t>;
  return MakeTimestamp(date, 0);
}
inline int32_t TimestampToDate(int64_t timestamp) {
  if (IsInfinite(timestamp)) return timestamp > 0 ? kInfinity<int32_t> : kMinusInfinity<int32_t>;
  return static_cast<int32_t>(DayOf(timestamp));
}
inline Result<int64_t> ToLocal(int64_t utc, const TimeZone& zone) {
  if (IsInfinite(utc)) return utc;
  return CheckedTimestamp(Int128{utc} + zone.OffsetAt(utc) * kMicrosPerSecond);
}
inline Result<int64_t> ToUtc(int64_t local, const TimeZone& zone) {
  if (IsInfinite(local)) return local;
  return CheckedTimestamp(Int128{local} - zone.OffsetAtLocal(local) * kMicrosPerSecond);
}

// To a type's decimals of a second, or unchanged if `decimals` is negative.
int64_t RoundMicros(int64_t micros, int32_t decimals);

// A date, time, timestamp or timestamptz, as `type` says. The words "now", "today", "tomorrow"
// and "yesterday" are known only if `now` gives the current timestamptz.
Result<int64_t> ParseDateTime(std::string_view text, TypeId type, const TimeZone& zone,
                              std::optional<int64_t> now = std::nullopt);
// The microseconds that the digits after a decimal point stand for.
int64_t FractionMicros(std::string_view digits);

void AppendDate(int32_t date, std::string& out);
void AppendTime(uint64_t micros, std::string& out);  // Of any number of hours.
// With its offset if `zone` is given. JSON's style has a T in the middle and always shows minutes
// in the offset.
enum class TimestampStyle : uint8_t { kSql, kJson };
void AppendTimestamp(int64_t timestamp, const TimeZone* zone, std::string& out,
                     TimestampStyle style = TimestampStyle::kSql);
void AppendOffset(int32_t seconds, bool always_minutes, std::string& out);  // "+05:30"

}  // namespace colonnade
