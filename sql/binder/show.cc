#include <fmt/format.h>

#include <utility>

#include "base/types/type_name.h"
#include "catalog/privileges.h"
#include "catalog/settings.h"
#include "sql/binder/session_settings.h"
#include "sql/binder/statements.h"
#include "sql/parser/keywords.h"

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

// The webhook's address is all that anyone needs to post to it.
std::string_view ShownText(const catalog::Setting& setting, const BindContext& context) {
  const catalog::Role* role = FindRole(context.catalog.access, context.session.user);
  const bool is_secret = setting.kind == catalog::SettingKind::kUrl;
  return is_secret && (role == nullptr || !role->superuser) ? "***"
                                                            : SettingText(context.catalog, setting);
}

Result<Listing> ListSetting(std::string_view name, const BindContext& context) {
  const Result<const catalog::Setting*> shared = catalog::FindSetting(name);
  const ShownSetting shown =
      shared.ok() ? ShownSetting{std::string(name), std::string(ShownText(**shared, context))}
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
    listing.Add({shared->name, ShownText(*shared, context), shared->meaning});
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
      listing.Add({relation->name, schema->name,
                   relation->kind == catalog::ObjectKind::kView ? "view" : "table"});
    }
  }
  return listing;
}

Result<std::vector<catalog::Column>> ColumnsOf(const Relation& relation,
                                               const BindContext& context) {
  if (relation.table != nullptr) return relation.table->columns;
  std::vector<catalog::Column> columns;
  if (relation.view == nullptr) {
    for (const ResultColumn& column : *relation.system_columns)
      columns.push_back({.name = column.name, .type = column.type});
    return columns;
  }
  const BoundQuery view = TRY(Binder(context).BindView(*relation.view));
  for (const NamedValue& column : view.columns) {
    const Type type = column.value->type;
    columns.push_back(
        {.name = column.name, .type = column.declared ? type : WithoutModifiers(type)});
  }
  return columns;
}

Result<Listing> ListColumns(const ast::QualifiedName& name, const BindContext& context) {
  Listing listing{{{"name", TypeId::kText},
                   {"type", TypeId::kText},
                   {"nullable", TypeId::kBoolean},
                   {"default", TypeId::kText}}};
  for (const catalog::Column& column : TRY(ColumnsOf(TRY(GetRelation(name, context)), context))) {
    listing.rows.push_back({Value::Text(column.name),
                            Value::Text(TypeNameWithModifiers(column.type)),
                            Value::Boolean(!column.not_null),
                            column.default_sql.empty() ? Value::Null(TypeId::kText)
                                                       : Value::Text(column.default_sql)});
  }
  return listing;
}

std::string ColumnList(const catalog::Table& table, const std::vector<ColumnId>& ids) {
  std::vector<std::string> names;
  for (const ColumnId id : ids)
    names.push_back(QuoteName(table.columns[*table.FindColumn(id)].name));
  return fmt::format("({})", fmt::join(names, ", "));
}

std::string DefinitionOf(const catalog::Table& table, const std::string& name) {
  std::vector<std::string> elements;
  for (const catalog::Column& column : table.columns) {
    elements.push_back(QuoteName(column.name) + " " + TypeNameWithModifiers(column.type));
    if (!column.default_sql.empty()) elements.back() += " DEFAULT " + column.default_sql;
    if (column.not_null) elements.back() += " NOT NULL";
  }
  for (const auto& [check, sql, comment] : table.checks)
    elements.push_back(fmt::format("CONSTRAINT {} CHECK ({})", QuoteName(check), sql));
  std::string sql = fmt::format("CREATE TABLE {} (\n  {}\n)", name, fmt::join(elements, ",\n  "));
  if (!table.distribution_key.empty())
    sql += " DISTRIBUTED BY " + ColumnList(table, table.distribution_key);
  if (!table.sort_key.empty()) sql += " ORDER BY " + ColumnList(table, table.sort_key);
  sql += fmt::format(" WITH (tablets = {}, replicas = {}", table.partitions[0].tablets.size(),
                     table.replicas);
  if (table.ack_quorum != 0) sql += fmt::format(", ack_quorum = {}", table.ack_quorum);
  if (table.ensemble != 0) sql += fmt::format(", ensemble = {}", table.ensemble);
  sql += table.compression == catalog::Compression::kDeep ? ", compression = 'deep');" : ");";
  for (const auto& [index, columns, comment] : table.indexes) {
    sql += fmt::format("\nCREATE INDEX {} ON {} {};", QuoteName(index), name,
                       ColumnList(table, columns));
  }
  return sql;
}

Result<Listing> ListDefinition(const ast::QualifiedName& written, const BindContext& context) {
  const Relation relation = TRY(GetRelation(written, context));
  if (relation.object == nullptr)
    return Error(sqlstate::kWrongObjectType, "a system table has no definition");
  const std::string name = QuoteName(relation.schema) + "." + QuoteName(relation.object->name);
  Listing listing = TextColumns({"statement"});
  if (relation.table != nullptr) {
    listing.Add({DefinitionOf(*relation.table, name)});
    return listing;
  }
  std::vector<std::string> columns;
  for (const std::string& column : relation.view->column_names)
    columns.push_back(QuoteName(column));
  listing.Add({fmt::format("CREATE VIEW {} ({}) AS {};", name, fmt::join(columns, ", "),
                           relation.view->sql)});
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
