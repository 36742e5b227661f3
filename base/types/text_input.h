#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "base/result.h"
#include "base/types/time_zone.h"
#include "base/types/value.h"
#include "base/vector/vector.h"

// Reads PostgreSQL's text forms, with its errors. The text must be valid UTF-8 (see utf8.h).
// Modifiers are enforced as in an assignment: numbers and seconds are rounded, and a string that is
// too long is refused. A char(n) is held without its padding.
namespace colonnade {

Result<Value> ParseValue(std::string_view text, Type type, const TimeZone& zone = {});
// Into a slot of a flat vector, whose NULL flags it leaves alone.
Status ParseInto(std::string_view text, Vector& vector, size_t row, const TimeZone& zone = {});

// What a string type holds of the text. Text that is too long is cut if `truncate` is set or only
// blanks are lost, and is error 22001 otherwise.
Result<std::string_view> FitString(std::string_view text, Type type, bool truncate = false);

// For loaders. Each reads only the usual spelling and builds no error. After `false`, ParseInto
// either reads the text or says what is wrong with it.
bool TryParseInteger(std::string_view text, int64_t& value);  // The caller checks narrower ranges.
bool TryParseDouble(std::string_view text, double& value);
bool TryParseReal(std::string_view text, float& value);
bool TryParseBoolean(std::string_view text, uint8_t& value);
bool TryParseDecimal(std::string_view text, Type type, int64_t& value);  // Up to 18 digits.
bool TryParseDate(std::string_view text, int32_t& value);                // 2001-02-03
// 2001-02-03[( |T)04:05[:06[.789]]], for a timestamp without time zone or modifier.
bool TryParseTimestamp(std::string_view text, int64_t& value);

}  // namespace colonnade
