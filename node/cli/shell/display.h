#pragma once

#include <string>
#include <string_view>

#include "base/error.h"
#include "base/types/json.h"

// What the shell shows to a person. Widths are those of a UTF-8 terminal.
namespace colonnade::node {

// The columns and rows of an answer of /v1/sql, aligned, with the count of rows below.
std::string FormatTable(const JsonView& answer);

// With the line of `sql` that it is about, and a caret. Its position counts characters.
std::string FormatError(const Error& error, std::string_view sql);

}  // namespace colonnade::node
