#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/types/type_name.h"
#include "catalog/settings.h"
#include "catalog/shown_setting.h"
#include "sql/binder/ddl/definition_text.h"
#include "sql/binder/session_settings.h"
#include "sql/binder/statements.h"
#include "sql/sequences.h"

namespace colonnade::sql {
namespace {

using Kind = ast::Show::Kind;

struct Listing {
  void Add(std::initializer_list<std::string_view> texts) {
    std::vector<Value>& row = rows.emplace_back();
    for (const std::string_view text : texts) row.push_back(Value::Text(std::string(text)));
  }

  std::vector<ResultColumn> columns;
  std::vector<std::vector<Value>> rows;
};

Listing TextColumns(std::initializer_list<std::string_view> names) {
  Listing listing;
  for (const std::string_view name : names)
    listing.columns.push_back({std::string(name), TypeId::kText});
  return listing;
}

Result<Listing> ListSetting(std::string_view name, const BindContext& context) {
  const Result<const catalog::Setting*> shared = catalog::FindSetting(name);
  const ShownSetting shown =
      shared.ok()
          ? ShownSetting{std::string(name),
                         std::string(ShownText(context.catalog, **shared, context.session.user))}
          : TRY(ShowSessionSetting(name, context.session));
  Listing listing = TextColumns({shown.name});
  listing.Add({shown.value});
  return listing;
}

Listing ListAllSettings(const BindContext& context) {
  Listing listing = TextColumns({"name", "setting", "description"});
  for (const ShownSetting& shown : ShowSessionSettings(context.session))
    listing.Add({shown.name, shown.value, shown.meaning});
  for (const catalog::Setting* shared : catalog::setting::kAll) {
    listing.Add(
        {shared->name, ShownText(context.catalog, *shared, context.session.user), shared->meaning});
  }
  return listing;
}

Listing ListChildren(ObjectId parent, const BindContext& context) {
  Listing listing = TextColumns({"name"});
  for (const catalog::Object* child : context.catalog.Children(parent)) listing.Add({child->name});
  return listing;
}

// Of one schema, or else of all but the system's.
Result<Listing> ListTables(std::string_view only_schema, const BindContext& context) {
  Listing listing = TextColumns({"name", "schema", "type"});
  if (only_schema == kSystemSchema) {
    for (const auto& [name, columns] : context.system_tables)
      listing.Add({name, kSystemSchema, "table"});
    return listing;
  }
  const std::vector<const catalog::Object*> schemas =
      only_schema.empty() ? context.catalog.Children(TRY(CurrentDatabase(context))->id)
                          : std::vector{TRY(GetSchema(only_schema, context))};
  for (const catalog::Object* schema : schemas) {
    for (const catalog::Object* relation : context.catalog.Children(schema->id)) {
      listing.Add({relation->name, schema->name, catalog::NounOf(relation->kind)});
    }
  }
  return listing;
}

Result<std::vector<catalog::Column>> ColumnsOf(const Relation& relation,
                                               const BindContext& context) {
  if (relation.table != nullptr) return relation.table->columns;
  std::vector<catalog::Column> columns;
  if (relation.built_in != nullptr && !relation.built_in->view_sql.empty()) {
    const auto parsed = TRY(Parse(relation.built_in->view_sql));
    for (const ResultColumn& column : TRY(Bind(*parsed.front(), context)).columns)
      columns.push_back({.name = column.name, .type = column.type});
    return columns;
  }
  if (relation.view == nullptr) {
    for (const ResultColumn& column :
         relation.sequence != nullptr ? SequenceColumns() : *relation.system_columns)
      columns.push_back({.name = column.name, .type = column.type});
    return columns;
  }
  const BoundQuery view = TRY(Binder(context).BindView(*relation.view));
  for (const NamedValue& column : view.columns) {
    const Type type = column.value->type;
    columns.push_back(
        {.name = column.name, .type = column.declared ? type : WithoutModifiers(type)});
  }
  for (size_t i = 0; i < relation.view->column_comments.size(); ++i)
    columns[i].comment = relation.view->column_comments[i];
  return columns;
}

Value TextOrNull(std::string text) {
  return text.empty() ? Value::Null(TypeId::kText) : Value::Text(std::move(text));
}

std::string KeysWithColumn(const catalog::Table& table, ColumnId column) {
  std::vector<std::string_view> kinds;
  const auto add = [&](std::string_view kind, const std::vector<ColumnId>& columns) {
    if (std::ranges::count(columns, column) > 0 && std::ranges::count(kinds, kind) == 0)
      kinds.push_back(kind);
  };
  for (const catalog::Key& key : table.keys)
    add(key.kind == catalog::Key::Kind::kPrimary ? "primary" : "unique", key.columns);
  for (const catalog::ForeignKey& key : table.foreign_keys) add("foreign", key.columns);
  add("partition", {table.partitioning.column});
  add("distribution", table.distribution_key);
  add("order", table.sort_key);
  return fmt::format("{}", fmt::join(kinds, ", "));
}

std::string DefaultText(const catalog::Column& column) {
  if (column.identity == catalog::Identity::kNone) return column.default_sql;
  return column.identity == catalog::Identity::kAlways ? "generated always as identity"
                                                       : "generated by default as identity";
}

Result<Listing> ListColumns(const ast::QualifiedName& name, const BindContext& context) {
  Listing listing = TextColumns({"name", "type", "nullable", "default", "keys", "comment"});
  listing.columns[2].type = TypeId::kBoolean;
  const Relation relation = TRY(GetRelation(name, context));
  for (const catalog::Column& column : TRY(ColumnsOf(relation, context))) {
    listing.rows.push_back(
        {Value::Text(column.name), Value::Text(TypeNameWithModifiers(column.type)),
         Value::Boolean(!column.not_null), TextOrNull(DefaultText(column)),
         TextOrNull(relation.table == nullptr ? "" : KeysWithColumn(*relation.table, column.id)),
         TextOrNull(column.comment)});
  }
  return listing;
}

Result<Listing> ListDefinition(const ast::QualifiedName& written, const BindContext& context) {
  const Relation relation = TRY(GetRelation(written, context));
  if (relation.object == nullptr)
    return Error(sqlstate::kWrongObjectType, "a system table has no definition");
  Listing listing = TextColumns({"statement"});
  listing.Add({relation.partition == nullptr
                   ? DefinitionText(*relation.object, context.catalog)
                   : PartitionText(*relation.object, *relation.partition, context.catalog) + ";"});
  return listing;
}

Result<Listing> List(const ast::Show& show, const BindContext& context) {
  switch (show.kind) {
    case Kind::kSetting:
      return ListSetting(show.name.name, context);
    case Kind::kAllSettings:
      return ListAllSettings(context);
    case Kind::kDatabases:
      return ListChildren(catalog::kRoot, context);
    case Kind::kSchemas:
      return ListChildren(TRY(CurrentDatabase(context))->id, context);
    case Kind::kTables:
      return ListTables(show.name.name, context);
    case Kind::kColumns:
      return ListColumns(show.name, context);
    case Kind::kDefinition:
      return ListDefinition(show.name, context);
  }
  UNREACHABLE();
}

}  // namespace

Result<Statement> BindShow(const ast::Show& show, const BindContext& context) {
  const Result<Listing> listing = List(show, context);
  if (!listing.ok()) return listing.error().At(show.name.position);
  Statement statement{.tag = "SHOW"};
  Binder binder(context);
  TRY(binder.Finish(ConstantRows(listing->columns, listing->rows, binder.symbols()),
                    Query::Explain::kNo, statement));
  return statement;
}

}  // namespace colonnade::sql
