#pragma once

#include <string>
#include <string_view>

#include "base/result.h"

// From PostgreSQL's patterns to those of RE2, whose time is linear in the text.
namespace colonnade::sql {

struct TranslatedRegex {
  std::string pattern;
  bool prefers_longest = true;  // As POSIX does, unless a quantifier asks for the shortest match.
};

// `flags` are PostgreSQL's letters; g is passed over. Back references and lookaround are 0A000.
Result<TranslatedRegex> TranslateRegex(std::string_view pattern, std::string_view flags);

// A pattern of SIMILAR TO as one of PostgreSQL's regular expressions.
Result<std::string> SimilarToRegex(std::string_view pattern, std::string_view escape);

}  // namespace colonnade::sql
