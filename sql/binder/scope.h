#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/ids.h"
#include "base/result.h"
#include "sql/parser/ast.h"
#include "sql/plan/expr.h"
#include "sql/result_column.h"

namespace colonnade::sql {

struct Block;

// A column of a FROM item or of a query's result.
struct NamedValue {
  std::string name;
  ExprPtr value;
  // The type's modifiers come from a table or a cast. Others are only a way to compute faster.
  bool declared = false;
  uint32_t position = 0;
  const ast::Expr* written = nullptr;  // In a select list.
  std::vector<ResultColumn> fields;    // Of a record, if they are known.
};

using NamedValues = std::vector<NamedValue>;

// A table that a statement reads.
struct TableUse {
  ObjectId table{};
  Version as_of = 0;
  ObjectId through_view{};
};

// A row's address is its tablet and its id there.
inline constexpr size_t kRowAddressWidth = 2;

// What a FROM item adds to a scope.
struct Range {
  std::string_view name;    // Empty for one that cannot be named, such as a join with USING.
  std::string_view schema;  // Of a table without an alias.
  NamedValues columns;
  bool needs_qualifier = false;  // Its columns are hidden behind those of a join.
  bool is_scalar = false;        // A function whose name stands for its one column.
  ExprPtr presence;     // Set on the padded side of an outer join: NULL where the row is missing.
  NamedValues hidden;   // Columns that `*` leaves out, and one of the same name overrides.
  NamedValues address;  // If it is a table.
  Symbols primary_key;  // Likewise, if it has one.
  std::vector<TableUse> scans;  // Those within it.
};

// What `*` stands for.
NamedValues VisibleColumns(std::span<const Range> ranges);

// The names that an expression can see: those of `ranges`, and failing that those further out.
struct Scope {
  struct Found {
    const Scope* scope = nullptr;  // Null if nothing was found.
    const Range* range = nullptr;
    const NamedValue* column = nullptr;
  };

  // Among the ranges of this scope alone.
  Result<Found> FindOwnColumn(std::string_view name) const;
  Result<Found> FindColumn(std::string_view name) const;
  Result<Found> FindRange(const ast::QualifiedName& name) const;
  // These two fail if there is none.
  Result<Found> GetRange(const ast::QualifiedName& name) const;
  Result<Found> GetColumn(const ast::QualifiedName& range, std::string_view name) const;
  Error NoSuchColumn(std::string_view name) const;

  Block& block;
  const Scope* outer = nullptr;
  std::span<const Range> ranges;
  const NamedValues* aliases = nullptr;  // The select list, which QUALIFY falls back on.
};

}  // namespace colonnade::sql
