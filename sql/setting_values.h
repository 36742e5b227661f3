#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "sql/session.h"

// The text forms of settings' values, as in PostgreSQL. A text that is none gives nothing.
namespace colonnade::sql {

std::optional<bool> ParseSwitch(std::string_view text);

std::optional<Isolation> ParseIsolation(std::string_view lower_case);
std::string_view NameOf(Isolation isolation);

// A number of milliseconds, or a number with a unit from us to d.
std::optional<int64_t> ParseMilliseconds(std::string_view text);
std::string FormatMilliseconds(int64_t milliseconds);

// Names with commas between them. Those without quotes are folded to lower case.
std::optional<std::vector<std::string>> ParseNameList(std::string_view text);

Error InvalidSetting(std::string_view name, std::string_view value);

}  // namespace colonnade::sql
