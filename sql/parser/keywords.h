#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace colonnade::sql {

// What a word may name without quotes. The classes are PostgreSQL's.
enum class WordClass : uint8_t {
  kFree,          // Anything.
  kColumnOnly,    // A column or table, but no function or type: `coalesce`.
  kFunctionOnly,  // A function or type, but no column or table: `left`.
  kReserved,      // Only a label after AS or a dot.
};

// Words are in lower case.
WordClass ClassOf(std::string_view word);
bool NeedsAsBeforeLabel(std::string_view word);
// The words for which one of those two says anything, in order.
std::vector<std::string_view> AllKeywords();

// The name as it must be written in SQL, with quotes only where they are needed.
std::string QuoteName(std::string_view name);

}  // namespace colonnade::sql
