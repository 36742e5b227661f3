#include "sql/binder/ddl/names.h"

#include <algorithm>

#include "sql/binder/lookup.h"
#include "sql/parser/keywords.h"
#include "sql/partitions.h"

namespace colonnade::sql {
namespace {

using ast::ObjectType;
using catalog::ObjectKind;

bool Fits(const Named& named, ObjectType type) {
  if (type == ObjectType::kIndex) return named.kind == Named::Kind::kIndex;
  if (type == ObjectType::kView) return named.is(ObjectKind::kView);
  if (type == ObjectType::kSequence) return named.is(ObjectKind::kSequence);
  return named.kind == Named::Kind::kPartition || named.is(ObjectKind::kTable);
}

std::string_view NounFor(ObjectType type) {
  if (type == ObjectType::kIndex) return "index";
  if (type == ObjectType::kSequence) return "sequence";
  return type == ObjectType::kView ? "view" : "table";
}

Result<Named> GetInSchemas(ObjectType type, const ast::QualifiedName& name,
                           const BindContext& context, bool any_relation) {
  for (const std::string_view candidate : TRY(SchemasToSearch(name, context))) {
    const Result<const catalog::Object*> schema = GetSchema(candidate, context);
    if (!schema.ok() && !name.schema.empty()) return schema.error();
    const std::optional<Named> named =
        schema.ok() ? FindInSchema((*schema)->id, name.name, context.catalog) : std::nullopt;
    if (!named) continue;
    if (Fits(*named, type) || (any_relation && type == ObjectType::kTable)) return *named;
    return Error(sqlstate::kWrongObjectType, "\"{}\" is not {} {}", name.name,
                 type == ObjectType::kIndex ? "an" : "a", NounFor(type));
  }
  // This fails with a suggestion, or else for a table of the system's.
  if (type == ObjectType::kTable) TRY(GetTable(name, context));
  return Error(type == ObjectType::kIndex ? sqlstate::kUndefinedObject : sqlstate::kUndefinedTable,
               "{} \"{}\" does not exist", NounFor(type), Spell(name));
}

Result<Named> Get(ObjectType type, const ast::QualifiedName& name, const BindContext& context,
                  bool any_relation) {
  if (type == ObjectType::kSchema) return Named{.object = TRY(GetSchema(name.name, context))};
  if (type != ObjectType::kDatabase) return GetInSchemas(type, name, context, any_relation);
  if (const catalog::Object* database = context.catalog.Find(catalog::kRoot, name.name))
    return Named{.object = database};
  return Error(sqlstate::kUndefinedDatabase, "database \"{}\" does not exist", name.name);
}

}  // namespace

std::optional<Named> FindInSchema(ObjectId schema, std::string_view name,
                                  const catalog::Catalog& catalog) {
  if (const catalog::Object* object = catalog.Find(schema, name)) return Named{.object = object};
  for (auto entry = catalog.inner_names.LowerBound({std::string(name), ObjectId{}});
       entry != catalog.inner_names.end() && entry->first.first == name; ++entry) {
    const catalog::Object* relation = catalog.objects.Find(entry->first.second);
    if (relation == nullptr || relation->parent != schema) continue;
    const catalog::Table& table = *catalog.tables.at(relation->id);
    // A temporary partition only borrows the names of its table's indexes.
    if (table.staged_for != ObjectId{}) continue;
    const bool is_index = std::ranges::count(table.indexes, name, &catalog::Index::name) > 0 ||
                          std::ranges::count(table.keys, name, &catalog::Key::name) > 0;
    return Named{is_index ? Named::Kind::kIndex : Named::Kind::kPartition, relation};
  }
  return std::nullopt;
}

Result<Named> GetNamed(ObjectType type, const ast::QualifiedName& name, const BindContext& context,
                       bool any_relation) {
  Result<Named> named = Get(type, name, context, any_relation);
  if (!named.ok()) return named.error().At(name.position);
  return named;
}

bool SaysMissing(const Error& error) {
  const SqlState code = error.code();
  return code == sqlstate::kUndefinedDatabase || code == sqlstate::kUndefinedSchema ||
         code == sqlstate::kUndefinedTable || code == sqlstate::kUndefinedObject ||
         code == sqlstate::kUndefinedColumn;
}

std::string QualifiedNameOf(const catalog::Object& relation, const catalog::Catalog& catalog) {
  return QuoteName(catalog.objects.at(relation.parent).name) + "." + QuoteName(relation.name);
}

ObjectId OwnedSequence(const catalog::Catalog& catalog, ObjectId table, ColumnId column) {
  for (const auto& [id, sequence] : catalog.sequences) {
    if (sequence.owner_table == table && sequence.owner_column == column) return id;
  }
  return {};
}

Error DuplicateRelation(std::string_view name, uint32_t position) {
  return Error(sqlstate::kDuplicateTable, "relation \"{}\" already exists", name).At(position);
}

}  // namespace colonnade::sql
