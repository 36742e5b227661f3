#include "sql/parser/keywords.h"

#include <algorithm>
#include <unordered_map>

#include "base/types/ascii.h"

namespace colonnade::sql {
namespace {

constexpr std::string_view kReservedWords =
    "all analyse analyze and any array as asc asymmetric both case cast check collate column "
    "constraint create current_catalog current_date current_role current_time current_timestamp "
    "current_user default deferrable desc distinct do else end except false fetch for foreign "
    "from grant group having in initially intersect into lateral leading limit localtime "
    "localtimestamp not null offset on only or order placing primary references returning select "
    "session_user some symmetric table then to trailing true union unique user using variadic "
    "when where window with ";

constexpr std::string_view kFunctionOnlyWords =
    "authorization binary collation concurrently cross current_schema freeze full ilike inner is "
    "isnull join left like natural notnull outer overlaps right similar tablesample verbose ";

constexpr std::string_view kColumnOnlyWords =
    "between bigint bit boolean char character coalesce dec decimal exists extract float greatest "
    "grouping inout int integer interval least national nchar none normalize nullif numeric out "
    "overlay position precision real row setof smallint substring time timestamp treat trim "
    "values varchar xmlattributes xmlconcat xmlelement xmlexists xmlforest xmlnamespaces xmlparse "
    "xmlpi xmlroot xmlserialize xmltable ";

constexpr std::string_view kWordsThatNeedAs =
    "array as char character create day except fetch filter for from grant group having hour "
    "intersect into isnull limit minute month notnull offset on order over overlaps precision "
    "returning second to union varying where window with within without year ";

struct Keyword {
  WordClass word_class = WordClass::kFree;
  bool needs_as = false;
};

const std::unordered_map<std::string_view, Keyword>& Keywords() {
  static const auto keywords = [] {
    std::unordered_map<std::string_view, Keyword> all;
    const auto mark = [&all](std::string_view words, auto field, auto value) {
      for (size_t end = 0; !words.empty(); words.remove_prefix(end + 1)) {
        end = words.find(' ');
        all[words.substr(0, end)].*field = value;
      }
    };
    mark(kReservedWords, &Keyword::word_class, WordClass::kReserved);
    mark(kFunctionOnlyWords, &Keyword::word_class, WordClass::kFunctionOnly);
    mark(kColumnOnlyWords, &Keyword::word_class, WordClass::kColumnOnly);
    mark(kWordsThatNeedAs, &Keyword::needs_as, true);
    return all;
  }();
  return keywords;
}

Keyword Find(std::string_view word) {
  const auto found = Keywords().find(word);
  return found == Keywords().end() ? Keyword{} : found->second;
}

}  // namespace

WordClass ClassOf(std::string_view word) { return Find(word).word_class; }

bool NeedsAsBeforeLabel(std::string_view word) { return Find(word).needs_as; }

std::vector<std::string_view> AllKeywords() {
  std::vector<std::string_view> words;
  for (const auto& [word, keyword] : Keywords()) words.push_back(word);
  std::ranges::sort(words);
  return words;
}

std::string QuoteName(std::string_view name) {
  const auto is_plain = [](char c) { return (IsAlphanumeric(c) && c == ToLower(c)) || c == '_'; };
  if (!name.empty() && !IsDigit(name[0]) && std::ranges::all_of(name, is_plain) &&
      ClassOf(name) == WordClass::kFree) {
    return std::string(name);
  }
  std::string quoted = "\"";
  for (const char c : name) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

}  // namespace colonnade::sql
