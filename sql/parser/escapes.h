#pragma once

#include <string>
#include <string_view>

#include "base/result.h"

namespace colonnade::sql {

// The text that the inside of E'...' stands for.
Result<std::string> ResolveBackslashEscapes(std::string_view body);

// The text that the inside of U&'...' or U&"..." stands for.
Result<std::string> ResolveUnicodeEscapes(std::string_view body, char escape);

}  // namespace colonnade::sql
