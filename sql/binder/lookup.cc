#include "sql/binder/lookup.h"

#include <algorithm>

#include "base/types/type_name.h"
#include "sql/binder/ddl/names.h"
#include "sql/binder/suggest.h"
#include "sql/parser/parse.h"
#include "sql/partitions.h"
#include "sql/search_path.h"
#include "sql/temporary.h"

namespace colonnade::sql {
namespace {

using catalog::Object;

Error ReadOnlySchema(std::string_view name) {
  return Error(sqlstate::kInsufficientPrivilege, "the schema \"{}\" is read-only", name);
}

bool IsBuiltIn(std::string_view schema) {
  return schema == pg_catalog::kSchema || schema == pg_catalog::kInformationSchema;
}

Error NoSuchRelation(const ast::QualifiedName& name, const Object& database,
                     const BindContext& context) {
  const std::vector<std::string>& path = context.session.search_path;
  const auto qualifier = [&](std::string_view schema) {
    const bool is_on_path = std::ranges::find(path, schema) != path.end();
    return name.schema.empty() && is_on_path ? std::string_view() : schema;
  };
  Suggestion suggestion(name.name);
  for (const Object* schema : context.catalog.Children(database.id)) {
    for (const Object* relation : context.catalog.Children(schema->id)) {
      suggestion.Consider(relation->name, qualifier(schema->name));
    }
  }
  for (const auto& [table, columns] : context.system_tables) {
    suggestion.Consider(table, qualifier(kSystemSchema));
  }
  return suggestion.AddTo(
      Error(sqlstate::kUndefinedTable, "table \"{}\" does not exist", Spell(name))
          .At(name.position));
}

}  // namespace

Result<const Object*> CurrentDatabase(const BindContext& context) {
  const std::string& name = context.session.database;
  if (const Object* database = context.catalog.Find(catalog::kRoot, name)) return database;
  return Error(sqlstate::kUndefinedDatabase, "database \"{}\" does not exist", name);
}

Result<const Object*> GetSchema(std::string_view name, const BindContext& context) {
  if (name == kSystemSchema || IsBuiltIn(name)) return ReadOnlySchema(name);
  const ObjectId database = TRY(CurrentDatabase(context))->id;
  if (const Object* schema = context.catalog.Find(database, name)) return schema;
  Suggestion suggestion(name);
  for (const Object* schema : context.catalog.Children(database)) suggestion.Consider(schema->name);
  return suggestion.AddTo(Error(sqlstate::kUndefinedSchema, "schema \"{}\" does not exist", name));
}

Result<std::vector<std::string_view>> SchemasToSearch(const ast::QualifiedName& name,
                                                      const BindContext& context) {
  const Session& session = context.session;
  if (!name.database.empty() && name.database != session.database) {
    return Error(sqlstate::kFeatureNotSupported,
                 "cross-database references are not supported: \"{}\"", Spell(name))
        .At(name.position);
  }
  std::vector<std::string_view> schemas;
  if (name.schema == kTemporarySchema) {
    if (!session.temp_schema.empty()) schemas.emplace_back(session.temp_schema);
    return schemas;
  }
  if (name.schema.starts_with(kTemporarySchema) && name.schema != session.temp_schema) {
    return Error(sqlstate::kFeatureNotSupported, "cannot access temporary tables of other sessions")
        .At(name.position);
  }
  if (!name.schema.empty()) return std::vector{name.schema};
  schemas = SearchPath(session, /*implicit=*/true);
  // A closed schema hides no other, and is tried last only so that the error names it.
  const auto is_open = [&](std::string_view schema) {
    return !IsClosedSchema(schema, session, context.catalog);
  };
  if (schemas.size() > 1) std::ranges::stable_partition(schemas, is_open);
  return schemas;
}

Result<const Object*> SchemaForNew(const ast::QualifiedName& name, const BindContext& context) {
  const bool is_temporary = IsNewTemporary(name.schema, context.session, context.catalog);
  // A statement that is only described makes no temporary schema, and needs only a place that is
  // free.
  if (is_temporary && context.parameter_types != nullptr) return CurrentDatabase(context);
  for (const std::string_view candidate : TRY(SchemasToSearch(name, context))) {
    if (name.schema.empty() && !is_temporary && candidate.starts_with(kTemporarySchema)) continue;
    const Result<const Object*> schema = GetSchema(candidate, context);
    if (schema.ok()) return schema;
    if (!name.schema.empty() || schema.error().code() != sqlstate::kUndefinedSchema) {
      return schema.error().At(name.position);
    }
  }
  return Error(sqlstate::kUndefinedSchema, "no schema has been selected to create in")
      .At(name.position);
}

Result<std::optional<Relation>> FindRelation(const ast::QualifiedName& name,
                                             const BindContext& context) {
  const catalog::Catalog& catalog = context.catalog;
  std::vector<std::string_view> schemas = TRY(SchemasToSearch(name, context));
  if (name.schema.empty() && std::ranges::count(schemas, pg_catalog::kSchema) == 0)
    schemas.insert(schemas.begin(), pg_catalog::kSchema);
  for (const std::string_view schema_name : schemas) {
    if (IsBuiltIn(schema_name)) {
      const pg_catalog::Relation* found = pg_catalog::FindRelation(schema_name, name.name);
      if (found == nullptr) continue;
      return Relation{
          .schema = found->schema, .system_columns = &found->columns, .built_in = found};
    }
    if (schema_name == kSystemSchema) {
      const auto found = context.system_tables.find(name.name);
      if (found == context.system_tables.end()) continue;
      return Relation{.schema = kSystemSchema, .system_columns = &found->second};
    }
    const Object* schema = catalog.Find(TRY(CurrentDatabase(context))->id, schema_name);
    if (schema == nullptr) continue;
    const std::optional<Named> named = FindInSchema(schema->id, name.name, catalog);
    if (!named || named->kind == Named::Kind::kIndex) continue;
    const ObjectId id = named->object->id;
    Relation relation{schema->name, named->object, catalog.FindTable(id)};
    if (const auto* view = catalog.views.Find(id)) relation.view = view->get();
    if (named->kind == Named::Kind::kPartition)
      relation.partition = FindPartition(*relation.table, name.name);
    relation.sequence = catalog.sequences.Find(id);
    return relation;
  }
  return std::nullopt;
}

Result<Relation> GetRelation(const ast::QualifiedName& name, const BindContext& context) {
  if (const std::optional<Relation> relation = TRY(FindRelation(name, context))) return *relation;
  return NoSuchRelation(name, *TRY(CurrentDatabase(context)), context);
}

bool LeavesOutAllRows(const ast::QualifiedName& name, const Relation& relation) {
  return name.only && relation.table != nullptr && relation.partition == nullptr &&
         relation.table->partitioning.method != catalog::PartitionMethod::kNone &&
         relation.table->staged_for == ObjectId{};
}

Result<Relation> GetTableOrPartition(const ast::QualifiedName& name, const BindContext& context) {
  const Relation relation = TRY(GetRelation(name, context));
  if (relation.table != nullptr) return relation;
  if (relation.object == nullptr) return ReadOnlySchema(relation.schema).At(name.position);
  return Error(sqlstate::kWrongObjectType, "\"{}\" is not a table", name.name).At(name.position);
}

Result<const catalog::Table*> GetTable(const ast::QualifiedName& name, const BindContext& context) {
  const Relation relation = TRY(GetTableOrPartition(name, context));
  if (relation.partition == nullptr) return relation.table;
  return Error(sqlstate::kWrongObjectType, "\"{}\" is only a partition", name.name)
      .WithHint(fmt::format("name its table, \"{}\"", relation.table->name))
      .At(name.position);
}

Result<ObjectId> ResolveTable(std::string_view name, const BindContext& context) {
  const auto table = TRY(ParseLooseName(name));
  return TRY(GetTable(*table, context))->id;
}

Result<size_t> GetColumn(const catalog::Table& table, ast::Name name) {
  if (const std::optional<size_t> index = table.FindColumn(name.text)) return *index;
  Suggestion suggestion(name.text);
  for (const catalog::Column& column : table.columns) suggestion.Consider(column.name);
  return suggestion.AddTo(Error(sqlstate::kUndefinedColumn,
                                "column \"{}\" of table \"{}\" does not exist", name.text,
                                table.name)
                              .At(name.position));
}

Result<Type> GetType(const ast::TypeName& name) {
  const Result<Type> type = FindType(name.name, name.modifiers);
  if (!type.ok()) return type.error().At(name.position);
  return name.array ? type->WithArray() : *type;
}

Status CheckCollation(std::string_view name, Type type) {
  if (CategoryOf(type.element()) != TypeCategory::kString && !type.is(TypeId::kUnknown)) {
    return Error(sqlstate::kDatatypeMismatch, "collations are not supported by type {}",
                 TypeName(type));
  }
  if (name == "C" || name == "POSIX" || name == "default" || name == "ucs_basic") return Ok();
  return Error(sqlstate::kFeatureNotSupported, "the collation \"{}\" is not supported", name)
      .WithHint("text is always in the collation \"C\"");
}

std::string Spell(const ast::QualifiedName& name) {
  std::string text;
  for (const std::string_view qualifier : {name.database, name.schema}) {
    if (!qualifier.empty()) text.append(qualifier).append(".");
  }
  return text.append(name.name);
}

}  // namespace colonnade::sql
