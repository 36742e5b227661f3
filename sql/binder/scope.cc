#include "sql/binder/scope.h"

#include <algorithm>

#include "sql/binder/suggest.h"

namespace colonnade::sql {
namespace {

// Notes a match in `found`, which may hold only one.
Status Search(const Scope& scope, const Range& range, std::string_view name, Scope::Found& found) {
  const bool is_hidden = std::ranges::count(range.hidden, name, &NamedValue::name) > 0 &&
                         std::ranges::count(range.columns, name, &NamedValue::name) == 0;
  for (const NamedValue& column : is_hidden ? range.hidden : range.columns) {
    if (column.name != name) continue;
    if (found.column != nullptr) {
      return Error(sqlstate::kAmbiguousColumn, "column reference \"{}\" is ambiguous", name);
    }
    found = {&scope, &range, &column};
  }
  return Ok();
}

}  // namespace

NamedValues VisibleColumns(std::span<const Range> ranges) {
  NamedValues columns;
  for (const Range& range : ranges) {
    if (!range.needs_qualifier)
      columns.insert(columns.end(), range.columns.begin(), range.columns.end());
  }
  return columns;
}

Result<Scope::Found> Scope::FindOwnColumn(std::string_view name) const {
  Found found;
  for (const Range& range : ranges) {
    if (!range.needs_qualifier) TRY(Search(*this, range, name, found));
  }
  return found;
}

Result<Scope::Found> Scope::FindColumn(std::string_view name) const {
  for (const Scope* scope = this; scope != nullptr; scope = scope->outer) {
    const Found found = TRY(scope->FindOwnColumn(name));
    if (found.column != nullptr) return found;
  }
  return Found{};
}

Result<Scope::Found> Scope::FindRange(const ast::QualifiedName& name) const {
  Found found;
  for (const Scope* scope = this; scope != nullptr && found.range == nullptr;
       scope = scope->outer) {
    for (const Range& range : scope->ranges) {
      if (range.name != name.name || (!name.schema.empty() && range.schema != name.schema))
        continue;
      if (found.range != nullptr) {
        return Error(sqlstate::kAmbiguousAlias, "table reference \"{}\" is ambiguous", name.name);
      }
      found = {scope, &range};
    }
  }
  return found;
}

Result<Scope::Found> Scope::GetRange(const ast::QualifiedName& name) const {
  const Found found = TRY(FindRange(name));
  if (found.range != nullptr) return found;
  Suggestion suggestion(name.name);
  for (const Scope* scope = this; scope != nullptr; scope = scope->outer) {
    for (const Range& range : scope->ranges) {
      if (!range.name.empty()) suggestion.Consider(range.name);
    }
  }
  return suggestion.AddTo(
      Error(sqlstate::kUndefinedTable, "missing FROM-clause entry for table \"{}\"", name.name));
}

Result<Scope::Found> Scope::GetColumn(const ast::QualifiedName& range,
                                      std::string_view name) const {
  Found found = TRY(GetRange(range));
  TRY(Search(*found.scope, *found.range, name, found));
  if (found.column != nullptr) return found;
  Suggestion suggestion(name);
  for (const NamedValue& column : found.range->columns)
    suggestion.Consider(column.name, range.name);
  return suggestion.AddTo(
      Error(sqlstate::kUndefinedColumn, "column {}.{} does not exist", range.name, name));
}

Error Scope::NoSuchColumn(std::string_view name) const {
  Suggestion suggestion(name);
  for (const Scope* scope = this; scope != nullptr; scope = scope->outer) {
    for (const Range& range : scope->ranges) {
      for (const NamedValue& column : range.columns) suggestion.Consider(column.name);
    }
  }
  return suggestion.AddTo(Error(sqlstate::kUndefinedColumn, "column \"{}\" does not exist", name));
}

}  // namespace colonnade::sql
