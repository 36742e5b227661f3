#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "catalog/catalog.h"
#include "sql/parser/ast.h"
#include "sql/pg_catalog/relations.h"
#include "sql/statement.h"

// What names in SQL mean in the catalog.
namespace colonnade::sql {

inline constexpr std::string_view kSystemSchema = "system";

// A table or one of its partitions, a view, a sequence or a system table.
struct Relation {
  std::string_view schema;
  const catalog::Object* object = nullptr;  // Null for a system table.
  const catalog::Table* table = nullptr;
  const catalog::View* view = nullptr;
  const std::vector<ResultColumn>* system_columns = nullptr;
  const pg_catalog::Relation* built_in = nullptr;  // Of pg_catalog or information_schema.
  const catalog::Partition* partition = nullptr;   // Of `table`, which `object` is too.
  const catalog::Sequence* sequence = nullptr;
};

// Whether the name says ONLY of a table that has all its rows in partitions.
bool LeavesOutAllRows(const ast::QualifiedName& name, const Relation& relation);

Result<const catalog::Object*> CurrentDatabase(const BindContext& context);
Result<const catalog::Object*> GetSchema(std::string_view name, const BindContext& context);
// Where a name is looked for: in its own schema, or along the search path. They need not exist.
Result<std::vector<std::string_view>> SchemasToSearch(const ast::QualifiedName& name,
                                                      const BindContext& context);
// Where a new relation of this name belongs.
Result<const catalog::Object*> SchemaForNew(const ast::QualifiedName& name,
                                            const BindContext& context);

Result<std::optional<Relation>> FindRelation(const ast::QualifiedName& name,
                                             const BindContext& context);
Result<Relation> GetRelation(const ast::QualifiedName& name, const BindContext& context);
// Refuses all but a table or a partition.
Result<Relation> GetTableOrPartition(const ast::QualifiedName& name, const BindContext& context);
Result<const catalog::Table*> GetTable(const ast::QualifiedName& name, const BindContext& context);
Result<size_t> GetColumn(const catalog::Table& table, ast::Name name);

Result<Type> GetType(const ast::TypeName& name);
// Text always compares byte by byte.
Status CheckCollation(std::string_view name, Type type);

std::string Spell(const ast::QualifiedName& name);

}  // namespace colonnade::sql
