#pragma once

#include <cstdint>
#include <string_view>
#include <variant>

#include "sql/parser/ast.h"

// The statements that define objects, as written.
namespace colonnade::sql::ast {

// An expression that the catalog keeps as text.
struct StoredExpr {
  const Expr* expr = nullptr;
  std::string_view sql;
};

struct ColumnDefinition {
  Name name;
  const TypeName* type = nullptr;  // Null in CREATE TABLE AS.
  Name collation;
  bool not_null = false;
  StoredExpr default_value;
};

struct Check {
  Name name;
  StoredExpr condition;
};

struct Option {
  Name name;
  std::string_view value;
};

struct CreateTable {
  QualifiedName name;
  bool if_not_exists = false;
  List<ColumnDefinition> columns;
  List<Check> checks;
  List<Name> distributed_by;
  List<Name> order_by;
  List<Option> options;
  const Query* as = nullptr;
  bool with_data = true;
};

struct CreateView {
  QualifiedName name;
  bool or_replace = false;
  List<Name> columns;
  const Query* query = nullptr;
  std::string_view sql;       // The query's text,
  uint32_t sql_position = 0;  // and where it begins.
};

struct CreateIndex {
  Name name;  // May be empty.
  bool if_not_exists = false;
  QualifiedName table;
  List<Name> columns;
};

struct CreateDatabase {
  Name name;
  bool if_not_exists = false;
};

struct CreateSchema {
  Name name;
  bool if_not_exists = false;
};

struct Drop {
  enum class Kind : uint8_t { kDatabase, kSchema, kTable, kView, kIndex };

  Kind kind = Kind::kTable;
  List<QualifiedName> names;
  bool if_exists = false;
  bool cascade = false;
};

struct Definition {
  std::variant<CreateTable, CreateView, CreateIndex, CreateDatabase, CreateSchema, Drop> body;
};

}  // namespace colonnade::sql::ast
