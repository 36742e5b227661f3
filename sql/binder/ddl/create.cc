#include <algorithm>
#include <utility>

#include "catalog/privileges.h"
#include "sql/binder/ddl/define.h"
#include "sql/binder/ddl/layout.h"
#include "sql/binder/ddl/row_reader.h"
#include "sql/binder/ddl/table_elements.h"
#include "sql/binder/statements.h"
#include "sql/partitions.h"

namespace colonnade::sql {
namespace {

constexpr size_t kMaxColumnGroups = 16;

Status GiveTo(ast::Name owner, ObjectId parent, std::string_view name, Edits& edits) {
  if (owner.empty()) return Ok();
  const catalog::Access& access = edits.catalog().access;
  const catalog::RoleId actor = TRY(catalog::RoleNamed(access, edits.context().session.user))->id;
  if (!catalog::IsMember(access, actor, TRY(catalog::RoleNamed(access, owner.text))->id)) {
    return Error(sqlstate::kInsufficientPrivilege, "must be member of role \"{}\"", owner.text)
        .At(owner.position);
  }
  edits.SetOwnerOfNew(parent, name, owner.text);
  return Ok();
}

Result<std::vector<ColumnId>> IndexedColumns(const ast::CreateIndex& create,
                                             const catalog::Table& table) {
  std::vector<ColumnId> columns;
  for (const ast::Name& name : create.included) TRY(GetColumn(table, name));
  for (const ast::Name& name : create.columns) {
    const ColumnId id = table.columns[TRY(GetColumn(table, name))].id;
    if (std::ranges::count(columns, id) == 0) columns.push_back(id);
  }
  return columns;
}

// A dump has such an index for each partition, after that of their table.
Status IndexPartition(const ast::CreateIndex& create, const catalog::Table& table, Edits& edits) {
  const std::vector<ColumnId> columns = TRY(IndexedColumns(create, table));
  const bool is_covered =
      std::ranges::count(table.keys, columns, &catalog::Key::columns) > 0 ||
      (!create.unique && std::ranges::count(table.indexes, columns, &catalog::Index::columns) > 0);
  if (is_covered) {
    return edits.Skip(Error(sqlstate::kDuplicateTable,
                            "table \"{}\" has this index on every partition", table.name),
                      /*is_allowed=*/true);
  }
  return Error(sqlstate::kFeatureNotSupported, "an index on one partition is not supported")
      .WithHint(fmt::format("create it on table \"{}\"", table.name))
      .At(create.table.position);
}

}  // namespace

Status Define(const ast::CreateDatabase& create, Edits& edits) {
  edits.statement().tag = "CREATE DATABASE";
  const ast::Name name = create.name;
  if (edits.catalog().Find(catalog::kRoot, name.text) != nullptr) {
    return edits.Skip(
        Error(sqlstate::kDuplicateDatabase, "database \"{}\" already exists", name.text)
            .At(name.position),
        create.if_not_exists);
  }
  edits.CreateDatabase(name.text);
  return GiveTo(create.owner, catalog::kRoot, name.text, edits);
}

Status CheckNewSchemaName(ast::Name name, const BindContext& context) {
  if (name.text.starts_with("pg_") || name.text == "information_schema") {
    return Error(sqlstate::kReservedName, "the schema name \"{}\" is reserved", name.text)
        .At(name.position);
  }
  const ObjectId database = TRY(CurrentDatabase(context))->id;
  if (name.text != kSystemSchema && context.catalog.Find(database, name.text) == nullptr)
    return Ok();
  return Error(sqlstate::kDuplicateSchema, "schema \"{}\" already exists", name.text)
      .At(name.position);
}

Status Define(const ast::CreateSchema& create, Edits& edits) {
  edits.statement().tag = "CREATE SCHEMA";
  if (const Status free = CheckNewSchemaName(create.name, edits.context()); !free.ok()) {
    return edits.Skip(free.error(),
                      create.if_not_exists && free.error().code() == sqlstate::kDuplicateSchema);
  }
  const ObjectId database = TRY(CurrentDatabase(edits.context()))->id;
  edits.CreateSchema(database, create.name.text);
  return GiveTo(create.owner, database, create.name.text, edits);
}

Status Define(const ast::CreateIndex& create, Edits& edits) {
  edits.statement().tag = "CREATE INDEX";
  const Named named = TRY(GetNamed(ast::ObjectType::kTable, create.table, edits.context()));
  const catalog::Table& table = edits.table(named.object->id);
  if (named.kind == Named::Kind::kPartition) return IndexPartition(create, table, edits);
  catalog::Index index{.columns = TRY(IndexedColumns(create, table))};
  if (!create.name.empty() && edits.IsTaken(table.schema, create.name.text)) {
    return edits.Skip(DuplicateRelation(create.name.text, create.name.position),
                      create.if_not_exists);
  }
  if (create.unique) return AddUniqueIndex(create, table.id, edits);
  index.name =
      TRY(edits.TakeName(table.schema, create.name, NameStem(table, index.columns), "idx"));
  return edits.CreateIndex(table.id, index);
}

Status Define(const ast::AttachIndex& attach, Edits& edits) {
  edits.statement().tag = "ALTER INDEX";
  TRY(edits.Find(attach.index));
  return Ok();
}

Status Define(const ast::CreateColumnGroup& create, Edits& edits) {
  edits.statement().tag = "CREATE COLUMN GROUP";
  const catalog::Table table = *TRY(GetTable(create.table, edits.context()));
  if (edits.catalog().Find(table.id, create.name.text) != nullptr) {
    return edits.Skip(
        Error(sqlstate::kDuplicateObject, "column group \"{}\" already exists", create.name.text)
            .At(create.name.position),
        create.if_not_exists);
  }
  if (table.column_groups.size() == kMaxColumnGroups) {
    return Error(sqlstate::kLimitExceeded, "tables can have at most {} column groups",
                 kMaxColumnGroups);
  }
  if (table.staged_for != ObjectId{} || !table.partitioning.retention.empty() ||
      !create.layout.partition_by.empty()) {
    return Error(sqlstate::kFeatureNotSupported,
                 "a column group cannot be partitioned, or copy a temporary partition or a table "
                 "with a partition_retention");
  }
  catalog::Table group{.schema = table.schema,
                       .name = std::string(create.name.text),
                       .replicas = table.replicas,
                       .ack_quorum = table.ack_quorum,
                       .compression = table.compression};
  for (const ast::Name& name : create.columns) {
    const catalog::Column& column = table.columns[TRY(GetColumn(table, name))];
    if (group.FindColumn(column.id)) return DuplicateColumn(name);
    group.columns.push_back({column.id, column.name, column.type, column.not_null});
  }
  TRY(ApplyLayout(create.layout, group, edits));
  TRY(CheckLayout(group, edits.catalog()));
  // This changes nothing, but fails the commit if the table was altered while it was copied.
  edits.AlterTable(edits.table(table.id));
  edits.CreateTable(group, TabletsForNewPartition(edits.catalog(), group), table.id);
  return RowReader(table, edits.context())
      .Copy(group, {table.id, group.name}, /*keeps_versions=*/true, edits);
}

}  // namespace colonnade::sql
