#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/error.h"
#include "catalog/table.h"

namespace colonnade::sql::load {

// Finds a table's column by what a file calls it: "Cost Total $" is cost_total.
class ColumnNames {
 public:
  // `aliases`, if there are any, has another name for each column, which counts first.
  explicit ColumnNames(const catalog::Table& table, std::span<const std::string> aliases = {});

  // The column of that very name, or else the only one that differs in no more than case, spacing
  // and punctuation.
  std::optional<size_t> Find(std::string_view name) const;

 private:
  std::map<std::string, size_t, std::less<>> exact_;
  std::map<std::string, std::optional<size_t>> loose_;
};

// For a name in a file that the table lacks.
Error UnknownColumn(const catalog::Table& table, std::string_view name);

// A value for an error message: in quotes, valid UTF-8, and not too long.
std::string Quoted(std::string_view value);

}  // namespace colonnade::sql::load
