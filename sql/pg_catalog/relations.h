#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/types/value.h"
#include "base/vector/batch.h"
#include "sql/result_column.h"
#include "sql/session.h"
#include "sql/statement.h"

// The relations of pg_catalog and information_schema: the catalog as PostgreSQL would show it.
namespace colonnade::sql::pg_catalog {

inline constexpr std::string_view kSchema = "pg_catalog";
inline constexpr std::string_view kInformationSchema = "information_schema";

class Directory;
class Rows;

struct Relation {
  uint32_t oid = 0;
  std::string_view schema;
  std::string_view name;
  std::string_view view_sql;          // Empty for a table. It needs only pg_catalog on the path.
  std::vector<ResultColumn> columns;  // Of a table, like the rest.
  std::vector<Value> defaults;
  void (*fill)(const Directory& directory, Rows& rows) = nullptr;  // Null if it is always empty.
};

// Null if there is none.
const Relation* FindRelation(std::string_view schema, std::string_view name);
std::span<const Relation> AllRelations();

// The rows of a table, given as "schema.name", from the session's catalog. The work grows with the
// catalog. Safe from any thread.
Result<Batch> ReadRelation(std::string_view qualified_name, const Session& session,
                           const SystemTables& system_tables);

}  // namespace colonnade::sql::pg_catalog
