#include "sql/load/rows/column_names.h"

#include <fmt/format.h>

#include "base/types/ascii.h"
#include "base/types/utf8.h"

namespace colonnade::sql::load {
namespace {

std::string Loosened(std::string_view name) {
  constexpr std::string_view kNoBreakSpace = "\u00A0";
  std::string loose;
  for (size_t at = 0; at < name.size(); ++at) {
    if (name.substr(at).starts_with(kNoBreakSpace)) {
      ++at;
    } else if (IsAlphanumeric(name[at]) || (name[at] & 0x80) != 0) {
      loose += ToLower(name[at]);
    }
  }
  return loose;
}

}  // namespace

ColumnNames::ColumnNames(const catalog::Table& table, std::span<const std::string> aliases) {
  for (size_t i = 0; i < aliases.size(); ++i) exact_.emplace(aliases[i], i);
  for (size_t i = 0; i < table.columns.size(); ++i) {
    exact_.emplace(table.columns[i].name, i);
    const auto [entry, is_new] = loose_.emplace(Loosened(table.columns[i].name), i);
    if (!is_new || entry->first.empty()) entry->second.reset();
  }
}

std::optional<size_t> ColumnNames::Find(std::string_view name) const {
  if (const auto found = exact_.find(name); found != exact_.end()) return found->second;
  if (const auto found = exact_.find(TrimSpace(name)); found != exact_.end()) return found->second;
  const auto found = loose_.find(Loosened(name));
  return found == loose_.end() ? std::nullopt : found->second;
}

Error UnknownColumn(const catalog::Table& table, std::string_view name) {
  return Error(sqlstate::kUndefinedColumn, "column {} of table \"{}\" does not exist", Quoted(name),
               table.name)
      .WithHint("Add extra_columns=ignore to load the other columns without it.");
}

std::string Quoted(std::string_view value) {
  constexpr size_t kShownBytes = 100;
  std::string shown = "\"";
  while (!value.empty() && shown.size() <= kShownBytes) {
    const std::string_view character = value.substr(0, CharacterBytes(value[0]));
    const bool is_valid = IsValidUtf8(character);
    shown += is_valid ? std::string(character)
                      : fmt::format("\\x{:02x}", static_cast<uint8_t>(value[0]));
    value.remove_prefix(is_valid ? character.size() : 1);
  }
  return shown + (value.empty() ? "\"" : "...\"");
}

}  // namespace colonnade::sql::load
