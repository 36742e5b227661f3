#include "sql/pg_catalog/relations.h"

#include <algorithm>

#include "base/types/ascii.h"
#include "base/types/text_input.h"
#include "base/types/type_name.h"
#include "sql/pg_catalog/definitions.h"
#include "sql/pg_catalog/oids.h"

namespace colonnade::sql::pg_catalog {
namespace {

Value DefaultOf(Type type, std::string_view text) {
  if (text == "null") return Value::Null(type);
  if (text.empty() && !type.is(TypeId::kName) && !type.is(TypeId::kSingleChar)) {
    if (!type.is(TypeId::kBoolean) && CategoryOf(type) != TypeCategory::kNumber)
      return Value::Null(type);
    text = "0";
  }
  return *ParseValue(text, type);
}

Relation MakeTable(const TableDefinition& definition) {
  Relation table = {
      .oid = definition.oid, .schema = kSchema, .name = definition.name, .fill = definition.fill};
  for (std::string_view rest = definition.columns; !rest.empty(); Consume(rest, ',')) {
    std::string_view column = TrimSpace(ConsumeWhile(rest, [](char c) { return c != ','; }));
    const std::string_view name = ConsumeWhile(column, [](char c) { return c != ' '; });
    const std::string_view type_name =
        TrimSpace(ConsumeWhile(column, [](char c) { return c != '[' && c != '='; }));
    Type type = type_name == "char" ? Type(TypeId::kSingleChar) : *FindType(type_name);
    type.array |= Consume(column, '[') && Consume(column, ']');
    Consume(column, '=');
    table.columns.push_back({std::string(name), type});
    table.defaults.push_back(DefaultOf(type, column));
  }
  return table;
}

std::vector<Relation> MakeAll() {
  std::vector<Relation> all;
  for (const auto tables : {ObjectTables(), RelationTables(), BuiltInTables(), EmptyTables()}) {
    std::ranges::transform(tables, std::back_inserter(all), MakeTable);
  }
  uint32_t oid = kFirstViewOid;
  for (const auto& [name, sql] : CatalogViews()) all.push_back({oid++, kSchema, name, sql});
  for (const auto& [name, sql] : InformationSchema())
    all.push_back({oid++, kInformationSchema, name, sql});
  return all;
}

}  // namespace

std::span<const Relation> AllRelations() {
  static const auto& all = *new std::vector<Relation>(MakeAll());
  return all;
}

const Relation* FindRelation(std::string_view schema, std::string_view name) {
  if (schema == kSchema ? !name.starts_with("pg_") : schema != kInformationSchema) return nullptr;
  for (const Relation& relation : AllRelations()) {
    if (relation.name == name && relation.schema == schema) return &relation;
  }
  return nullptr;
}

Result<Batch> ReadRelation(std::string_view qualified_name, const Session& session,
                           const SystemTables& system_tables) {
  const size_t dot = qualified_name.find('.');
  const Relation* table =
      FindRelation(qualified_name.substr(0, dot), qualified_name.substr(dot + 1));
  CHECK(table != nullptr);
  Rows rows(*table);
  if (table->fill != nullptr) table->fill(TRY(Directory::Of(session, &system_tables)), rows);
  return rows.Finish();
}

}  // namespace colonnade::sql::pg_catalog
