#include <algorithm>
#include <utility>

#include "base/types/type_name.h"
#include "base/types/utf8.h"
#include "catalog/convert.h"
#include "catalog/edit.pb.h"
#include "sql/binder/definitions.h"
#include "sql/parser/keywords.h"
#include "sql/parser/limits.h"

namespace colonnade::sql {
namespace {

// The view's text with each table's schema written out, so that it means the same in any session.
std::string QualifyTables(const ast::CreateView& create,
                          const std::vector<Binder::Reference>& references) {
  std::map<size_t, std::string_view> schemas;
  for (const auto& [name, relation] : references) {
    if (name->schema.empty()) schemas[name->position - create.sql_position] = relation.schema;
  }
  std::string sql;
  size_t copied = 0;
  for (const auto& [offset, schema] : schemas) {
    sql += create.sql.substr(copied, offset - copied);
    // A quoted name may touch the word before it.
    if (create.sql[offset] == '"' && sql.back() != ' ') sql += ' ';
    sql += QuoteName(schema) + ".";
    copied = offset;
  }
  return sql.append(create.sql.substr(copied));
}

bool Reads(const catalog::View& view, ObjectId relation, const catalog::Catalog& catalog) {
  std::vector<ObjectId> waiting = view.reads;
  std::set<ObjectId> seen;
  while (!waiting.empty()) {
    const ObjectId id = waiting.back();
    waiting.pop_back();
    const auto* inner = catalog.views.Find(id);
    if (seen.insert(id).second && inner != nullptr)
      waiting.insert(waiting.end(), (*inner)->reads.begin(), (*inner)->reads.end());
  }
  return seen.contains(relation);
}

// What reads the old view must go on working.
Status CheckReplacement(const catalog::Object& old, const catalog::View& view,
                        const NamedValues& columns, const BindContext& context) {
  if (old.kind != catalog::ObjectKind::kView)
    return Error(sqlstate::kWrongObjectType, "\"{}\" is not a view", old.name);
  if (Reads(view, old.id, context.catalog)) {
    return Error(sqlstate::kInvalidObjectDefinition, "view \"{}\" would read itself", old.name);
  }
  const NamedValues before =
      TRY(Binder(context).BindView(*context.catalog.views.at(old.id))).columns;
  for (size_t i = 0; i < before.size(); ++i) {
    if (i < columns.size() && columns[i].name == before[i].name &&
        WithoutModifiers(columns[i].value->type) == WithoutModifiers(before[i].value->type)) {
      continue;
    }
    return Error(sqlstate::kInvalidTableDefinition,
                 "cannot drop, rename or change the type of view column \"{}\"", before[i].name);
  }
  return Ok();
}

}  // namespace

catalog::pb::Change& AddChange(Statement& statement) {
  return *statement.changes.emplace_back(std::make_shared<catalog::pb::Change>());
}

bool IsNameTaken(ObjectId schema, std::string_view name, const catalog::Catalog& catalog) {
  return catalog.Find(schema, name) != nullptr ||
         FindTableOfIndex(schema, name, catalog) != nullptr;
}

Result<Statement> AlreadyExists(Statement statement, bool is_allowed, const Error& error) {
  if (!is_allowed) return error;
  statement.notices.push_back(error.message() + ", skipping");
  return statement;
}

Error DuplicateRelation(std::string_view name, uint32_t position) {
  return Error(sqlstate::kDuplicateTable, "relation \"{}\" already exists", name).At(position);
}

Error DuplicateColumn(ast::Name name) {
  return Error(sqlstate::kDuplicateColumn, "column \"{}\" specified more than once", name.text)
      .At(name.position);
}

std::string ChooseName(std::string stem, std::string_view suffix,
                       const std::function<bool(std::string_view)>& is_taken) {
  for (size_t number = 0;; ++number) {
    const std::string ending =
        fmt::format("_{}{}", suffix, number == 0 ? "" : std::to_string(number));
    while (stem.size() + ending.size() > kMaxNameBytes)
      stem.resize(PrefixBytes(stem, CountCharacters(stem) - 1));
    if (!is_taken(stem + ending)) return stem + ending;
  }
}

Result<Statement> BindCreateDatabase(const ast::CreateDatabase& create,
                                     const BindContext& context) {
  Statement statement{.tag = "CREATE DATABASE"};
  const ast::Name name = create.name;
  if (context.catalog.Find(catalog::kRoot, name.text) != nullptr) {
    return AlreadyExists(
        std::move(statement), create.if_not_exists,
        Error(sqlstate::kDuplicateDatabase, "database \"{}\" already exists", name.text)
            .At(name.position));
  }
  AddChange(statement).mutable_create_database()->set_name(std::string(name.text));
  return statement;
}

Result<Statement> BindCreateSchema(const ast::CreateSchema& create, const BindContext& context) {
  Statement statement{.tag = "CREATE SCHEMA"};
  const ast::Name name = create.name;
  if (name.text.starts_with("pg_") || name.text == "information_schema") {
    return Error(sqlstate::kReservedName, "the schema name \"{}\" is reserved", name.text)
        .At(name.position);
  }
  const ObjectId database = TRY(CurrentDatabase(context))->id;
  if (name.text == kSystemSchema || context.catalog.Find(database, name.text) != nullptr) {
    return AlreadyExists(
        std::move(statement), create.if_not_exists,
        Error(sqlstate::kDuplicateSchema, "schema \"{}\" already exists", name.text)
            .At(name.position));
  }
  catalog::pb::CreateSchema& change = *AddChange(statement).mutable_create_schema();
  change.set_database(Raw(database));
  change.set_name(std::string(name.text));
  return statement;
}

Result<Statement> BindCreateView(const ast::CreateView& create, const BindContext& context) {
  const ast::QualifiedName& name = create.name;
  const ObjectId schema = TRY(SchemaForNew(name, context))->id;
  Binder binder(context);
  binder.ForbidParameters();
  NamedValues columns = TRY(binder.BindRelation(*create.query, nullptr)).columns;
  if (create.columns.size() > columns.size()) {
    return Error(sqlstate::kSyntaxError, "CREATE VIEW specifies more column names than columns")
        .At(create.columns.back().position);
  }
  TRY(Rename(columns, create.columns, name.name));

  catalog::View view{.sql = QualifyTables(create, binder.references())};
  for (const NamedValue& column : columns) {
    if (std::ranges::count(view.column_names, column.name) > 0)
      return DuplicateColumn({column.name, column.position});
    view.column_names.push_back(column.name);
  }
  for (const Binder::Reference& reference : binder.references()) {
    const catalog::Object* read = reference.relation.object;
    if (read != nullptr && std::ranges::count(view.reads, read->id) == 0)
      view.reads.push_back(read->id);
  }

  const catalog::Object* old =
      create.or_replace ? context.catalog.Find(schema, name.name) : nullptr;
  if (old == nullptr && IsNameTaken(schema, name.name, context.catalog))
    return DuplicateRelation(name.name, name.position);
  if (const Status fits = old == nullptr ? Ok() : CheckReplacement(*old, view, columns, context);
      !fits.ok()) {
    return fits.error().At(name.position);
  }
  Statement statement{.tag = "CREATE VIEW"};
  catalog::pb::CreateView& change = *AddChange(statement).mutable_create_view();
  if (old != nullptr) change.set_id(Raw(old->id));
  change.set_schema(Raw(schema));
  change.set_name(std::string(name.name));
  *change.mutable_view() = catalog::ToProto(view);
  return statement;
}

Result<Statement> BindCreateIndex(const ast::CreateIndex& create, const BindContext& context) {
  Statement statement{.tag = "CREATE INDEX"};
  const catalog::Table& table = *TRY(GetTable(create.table, context));
  catalog::Index index{std::string(create.name.text)};
  std::string stem = table.name;
  for (const ast::Name& name : create.columns) {
    const catalog::Column& column = table.columns[TRY(GetColumn(table, name))];
    if (std::ranges::count(index.columns, column.id) > 0) continue;
    index.columns.push_back(column.id);
    if (stem.size() < kMaxNameBytes) stem += "_" + column.name;
  }
  const auto is_taken = [&](std::string_view name) {
    return IsNameTaken(table.schema, name, context.catalog);
  };
  if (index.name.empty()) index.name = ChooseName(stem, "idx", is_taken);
  if (is_taken(index.name)) {
    return AlreadyExists(std::move(statement), create.if_not_exists,
                         DuplicateRelation(index.name, create.name.position));
  }
  catalog::pb::CreateIndex& change = *AddChange(statement).mutable_create_index();
  change.set_table(Raw(table.id));
  *change.mutable_index() = catalog::ToProto(index);
  return statement;
}

}  // namespace colonnade::sql
