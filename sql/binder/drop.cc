#include <algorithm>
#include <utility>

#include "catalog/apply.h"
#include "catalog/edit.pb.h"
#include "sql/binder/definitions.h"

namespace colonnade::sql {
namespace {

using Kind = ast::Drop::Kind;

Result<ObjectId> FindDatabase(std::string_view name, const BindContext& context) {
  const catalog::Object* database = context.catalog.Find(catalog::kRoot, name);
  if (database == nullptr)
    return Error(sqlstate::kUndefinedDatabase, "database \"{}\" does not exist", name);
  if (name == context.session.database)
    return Error(sqlstate::kObjectInUse, "cannot drop the currently open database");
  return database->id;
}

Result<ObjectId> FindView(const ast::QualifiedName& name, const BindContext& context) {
  const Relation relation = TRY(GetRelation(name, context));
  if (relation.view != nullptr) return relation.object->id;
  return Error(sqlstate::kWrongObjectType, "\"{}\" is not a view", name.name);
}

Result<ObjectId> FindIndexedTable(const ast::QualifiedName& name, const BindContext& context) {
  for (const std::string_view candidate : TRY(SchemasToSearch(name, context))) {
    const Result<const catalog::Object*> schema = GetSchema(candidate, context);
    if (!schema.ok()) continue;
    if (const catalog::Table* table = FindTableOfIndex((*schema)->id, name.name, context.catalog))
      return table->id;
    if (context.catalog.Find((*schema)->id, name.name) != nullptr) {
      return Error(sqlstate::kWrongObjectType, "\"{}\" is not an index", name.name);
    }
  }
  return Error(sqlstate::kUndefinedObject, "index \"{}\" does not exist", name.name);
}

// The object to drop, or for an index its table.
Result<ObjectId> Find(Kind kind, const ast::QualifiedName& name, const BindContext& context) {
  if (kind == Kind::kDatabase) return FindDatabase(name.name, context);
  if (kind == Kind::kSchema) return TRY(GetSchema(name.name, context))->id;
  if (!name.schema.empty()) TRY(GetSchema(name.schema, context));
  if (kind == Kind::kTable) return TRY(GetTable(name, context))->id;
  return kind == Kind::kView ? FindView(name, context) : FindIndexedTable(name, context);
}

bool SaysMissing(const Error& error) {
  const SqlState code = error.code();
  return code == sqlstate::kUndefinedDatabase || code == sqlstate::kUndefinedSchema ||
         code == sqlstate::kUndefinedTable || code == sqlstate::kUndefinedObject;
}

}  // namespace

Result<Statement> BindDrop(const ast::Drop& drop, const BindContext& context) {
  static constexpr const char* kTags[] = {"DROP DATABASE", "DROP SCHEMA", "DROP TABLE", "DROP VIEW",
                                          "DROP INDEX"};
  Statement statement{.tag = kTags[Raw(drop.kind)]};
  // Newest first, so that a view goes before what it reads.
  std::map<std::pair<ObjectId, std::string_view>, uint32_t, std::greater<>> targets;
  for (const ast::QualifiedName& name : drop.names) {
    const Result<ObjectId> id = Find(drop.kind, name, context);
    if (id.ok()) {
      targets.emplace(std::pair(*id, name.name), name.position);
    } else if (drop.if_exists && SaysMissing(id.error())) {
      statement.notices.push_back(id.error().message() + ", skipping");
    } else {
      return id.error().At(name.position);
    }
  }

  catalog::Catalog remaining = context.catalog;
  for (const auto& [target, position] : targets) {
    const auto& [id, name] = target;
    if (!remaining.objects.contains(id)) continue;  // An earlier drop cascaded to it.
    catalog::pb::Change& change = AddChange(statement);
    if (drop.kind == Kind::kIndex) {
      change.mutable_drop_index()->set_table(Raw(id));
      change.mutable_drop_index()->set_name(std::string(name));
    } else {
      change.mutable_drop_object()->set_id(Raw(id));
      change.mutable_drop_object()->set_cascade(drop.cascade || drop.kind == Kind::kDatabase);
    }
    if (Status applied = catalog::ApplyChange(remaining, change); !applied.ok())
      return applied.error().At(position);
  }
  return statement;
}

}  // namespace colonnade::sql
