#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "base/types/time_zone.h"
#include "base/types/value.h"
#include "base/vector/vector.h"

// PostgreSQL's text forms of values that are not NULL. The bytes of a text, varchar, json or jsonb
// value are its text form already; those of a char(n) lack the padding that these functions add.
namespace colonnade {

void AppendText(const Vector& vector, size_t row, std::string& out, const TimeZone& zone = {});
// `bytes` as in Value::bytes().
void AppendText(Type type, std::string_view bytes, std::string& out, const TimeZone& zone = {});
std::string ToText(const Value& value, const TimeZone& zone = {});  // "NULL" for a NULL.

// The shortest digits that read back alike; "NaN", "Infinity" or "-Infinity" if not finite.
void AppendDouble(double value, std::string& out);
void AppendReal(float value, std::string& out);

}  // namespace colonnade
