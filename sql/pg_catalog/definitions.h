#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "sql/pg_catalog/directory.h"
#include "sql/pg_catalog/rows.h"

// How the relations are written down.
namespace colonnade::sql::pg_catalog {

struct TableDefinition {
  uint32_t oid = 0;
  std::string_view name;
  // "name type" or "name type=default", between commas. Without a default, a boolean is false, a
  // number zero, a name or "char" empty, and anything else NULL.
  std::string_view columns;
  void (*fill)(const Directory& directory, Rows& rows) = nullptr;
};

struct ViewDefinition {
  std::string_view name;
  std::string_view sql;
};

// Each is in the file of its name.
std::span<const TableDefinition> ObjectTables();
std::span<const TableDefinition> RelationTables();
std::span<const TableDefinition> BuiltInTables();
std::span<const TableDefinition> EmptyTables();
std::span<const ViewDefinition> CatalogViews();
std::span<const ViewDefinition> InformationSchema();

}  // namespace colonnade::sql::pg_catalog
