#pragma once

#include <string>
#include <string_view>

#include "base/error.h"

namespace colonnade::sql {

// SQL text as it may be logged, shown to others or hashed: with '***' for each password and secret
// setting. It errs towards hiding, and the text need not be valid.
std::string Redact(std::string_view text);

// An error from parsing the text, without its quotation if that could be a secret.
Error RedactSyntaxError(const Error& error, std::string_view text);

}  // namespace colonnade::sql
