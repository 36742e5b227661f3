#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace colonnade::fuzz {

// The SQL of each record, for each file of test/sql/scripts.
const std::vector<std::vector<std::string>>& Scripts();

// Words, numbers, quoted text, runs of operators, and single other bytes. They add up to the text.
std::vector<std::string_view> RoughTokens(std::string_view sql);

}  // namespace colonnade::fuzz
