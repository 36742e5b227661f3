#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "base/types/value.h"
#include "base/vector/batch.h"
#include "sql/pg_catalog/relations.h"

namespace colonnade::sql::pg_catalog {

// A value for a column, which decides its exact type.
struct Cell {
  using Numbers = std::vector<int64_t>;
  using Texts = std::vector<std::string>;
  using Content = std::variant<std::monostate, int64_t, std::string, Numbers, Texts, Value>;

  template <std::integral T>
  Cell(std::string_view name, T number) : column(name), content(static_cast<int64_t>(number)) {}
  Cell(std::string_view name, char letter) : column(name), content(std::string(1, letter)) {}
  Cell(std::string_view name, std::string_view text) : column(name), content(std::string(text)) {}
  Cell(std::string_view name, Numbers numbers) : column(name), content(std::move(numbers)) {}
  Cell(std::string_view name, Texts texts) : column(name), content(std::move(texts)) {}
  Cell(std::string_view name, Value value) : column(name), content(std::move(value)) {}

  // The column keeps its default unless this holds.
  Cell If(bool given) && {
    if (!given) content = {};
    return std::move(*this);
  }

  std::string_view column;
  Content content;
};

// Gathers the rows of a table.
class Rows {
 public:
  explicit Rows(const Relation& table) : table_(table), values_(table.columns.size()) {}

  void Add(std::initializer_list<Cell> cells);
  Batch Finish() const;

 private:
  const Relation& table_;
  std::vector<std::vector<Value>> values_;  // By column.
};

}  // namespace colonnade::sql::pg_catalog
