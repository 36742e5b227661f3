#include "sql/function/listing.h"

#include <algorithm>
#include <map>

#include "base/types/ascii.h"
#include "base/types/type_name.h"
#include "sql/function/builtins.h"

namespace colonnade::sql {
namespace {

constexpr std::string_view kIntroduction = R"(# Functions and operators

They behave as in PostgreSQL 15, apart from the [listed differences](differences.md). Types have
their [short names](types.md), and `...` repeats the last argument. `system.functions` has the same
list, with a row for each overload.

This page is generated: `REWRITE=1 make test-sql FILTER='FunctionReference*'`.
)";

std::string NameOf(const TypePattern& pattern) {
  if (pattern.kind != TypePattern::Kind::kExact) {
    return std::string(kPolymorphicNames[static_cast<size_t>(pattern.kind)]);
  }
  if (pattern.type.is(TypeId::kSingleChar)) return TypeName(pattern.type);
  return fmt::format("{}{}", ShortTypeName(pattern.type),
                     pattern.type.array && !pattern.type.is_vector() ? "[]" : "");
}

void AppendItem(std::string& list, std::string_view separator, std::string_view item) {
  list.append(list.empty() ? "" : separator).append(item);
}

ListedFunction Describe(const Function& function) {
  constexpr std::string_view kKinds[] = {"scalar", "aggregate", "window", "set"};
  constexpr std::string_view kVolatilities[] = {"immutable", "stable", "volatile"};
  ListedFunction listed = {.name = function.name,
                           .kind = IsLetter(function.name[0]) || function.name[0] == '_'
                                       ? kKinds[static_cast<size_t>(function.kind)]
                                       : "operator",
                           .volatility = kVolatilities[static_cast<size_t>(function.volatility)],
                           .family = function.family,
                           .description = function.description};
  for (const TypePattern& parameter : function.parameters)
    AppendItem(listed.arguments, ", ", NameOf(parameter));
  if (function.variadic) listed.arguments += "...";
  for (const ResultColumn& column : function.columns) {
    AppendItem(listed.result, ", ", fmt::format("{} {}", column.name, ShortTypeName(column.type)));
  }
  if (function.columns.empty()) listed.result = NameOf(function.result);
  return listed;
}

// For a cell of a Markdown table.
std::string Escaped(std::string_view text) {
  std::string escaped;
  for (const char c : text) escaped.append(c == '|', '\\') += c;
  return escaped;
}

}  // namespace

std::vector<ListedFunction> ListFunctions() {
  std::vector<ListedFunction> listed;
  for (const Function& function : FunctionRegistry::Get().all())
    listed.push_back(Describe(function));
  return listed;
}

std::string FunctionReference() {
  const std::vector<ListedFunction> all = ListFunctions();
  std::string page(kIntroduction);
  for (auto next = all.begin(); next != all.end();) {
    const std::string_view family = next->family;
    std::map<std::pair<std::string_view, std::string_view>, std::string> signatures;
    for (; next != all.end() && next->family == family; ++next) {
      AppendItem(signatures[{next->name, next->description}], "<br>",
                 fmt::format("`({}) → {}{}`", next->arguments,
                             next->kind == "set" ? "rows of " : "", next->result));
    }
    page += fmt::format("\n## {}\n\n| name | signatures | gives |\n| --- | --- | --- |\n", family);
    for (const auto& [entry, overloads] : signatures) {
      page += fmt::format("| `{}` | {} | {} |\n", Escaped(entry.first), overloads,
                          Escaped(entry.second));
    }
  }
  return page;
}

}  // namespace colonnade::sql
