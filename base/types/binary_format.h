#pragma once

#include <string>
#include <string_view>

#include "base/result.h"
#include "base/types/value.h"

// PostgreSQL's binary forms of values that are not NULL, for its protocol and for COPY.
namespace colonnade {

// `bytes` as in Value::bytes().
void AppendBinary(Type type, std::string_view bytes, std::string& out);

// Takes any bytes, and checks the value as ParseValue does. A wrong layout is 22P03.
Result<Value> ParseBinary(std::string_view bytes, Type type);

}  // namespace colonnade
