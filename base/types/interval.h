#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/result.h"
#include "base/types/physical.h"
#include "base/types/time_zone.h"

// Intervals, and their arithmetic with timestamps. Overflow is error 22008.
namespace colonnade {

Error IntervalOverflow();
Result<Interval> CheckedInterval(Int128 months, Int128 days, Int128 micros);

// In microseconds, with 30 days to a month: what intervals are compared by.
Int128 SpanOf(const Interval& value);

Result<Interval> Negate(const Interval& value);
Result<Interval> Add(const Interval& a, const Interval& b);
Result<Interval> Subtract(const Interval& a, const Interval& b);
Result<Interval> Multiply(const Interval& value, double factor);
Result<Interval> Divide(const Interval& value, double divisor);

// Months and days move the clock of `zone`; leave it out for a timestamp without time zone.
Result<int64_t> AddToTimestamp(int64_t timestamp, const Interval& value, const TimeZone& zone = {});

// The last field of a qualifier, as in INTERVAL '90' DAY or INTERVAL '1-2' YEAR TO MONTH. It is the
// unit of a bare number, and smaller fields are dropped.
enum class IntervalField : uint8_t { kYear, kMonth, kDay, kHour, kMinute, kSecond };

Result<Interval> ParseInterval(std::string_view text, IntervalField last = IntervalField::kSecond);
void AppendInterval(const Interval& value, std::string& out);

}  // namespace colonnade
