#include <algorithm>
#include <utility>

#include "base/types/type_name.h"
#include "sql/binder/binder.h"
#include "sql/binder/ddl/define.h"
#include "sql/binder/ddl/layout.h"
#include "sql/binder/ddl/sequence_options.h"
#include "sql/binder/ddl/stored_sql.h"
#include "sql/binder/ddl/table_elements.h"
#include "sql/partitions.h"

namespace colonnade::sql {
namespace {

Status CopyColumn(const ast::Likeness& like, const catalog::Table& model,
                  const catalog::Column& original, catalog::Table& table, Edits& edits) {
  TRY(AppendColumn({.name = original.name, .type = original.type, .not_null = original.not_null},
                   like.table.position, table));
  catalog::Column& column = table.columns.back();
  if (like.comments) column.comment = original.comment;
  if (original.identity == catalog::Identity::kNone) {
    if (like.defaults) column.default_sql = original.default_sql;
    return Ok();
  }
  if (!like.identity) return Ok();
  // A temporary partition draws from the sequences of its table.
  const ObjectId owner = model.staged_for == ObjectId{} ? model.id : model.staged_for;
  const catalog::Sequence* drawn =
      edits.catalog().sequences.Find(OwnedSequence(edits.catalog(), owner, original.id));
  if (drawn == nullptr) return Ok();
  column.identity = original.identity;
  catalog::Sequence sequence = *drawn;
  sequence.last_value = sequence.start;
  sequence.is_called = false;
  return AddSequenceFor(column, table, sequence, {}, edits);
}

Status CopyLikeness(const ast::Likeness& like, catalog::Table& table, Edits& edits) {
  const Named named = TRY(GetNamed(ast::ObjectType::kTable, like.table, edits.context()));
  const catalog::Table& model = edits.table(named.object->id);
  edits.Require(model.id, catalog::privilege::kSelect);
  for (const catalog::Column& column : model.columns)
    TRY(CopyColumn(like, model, column, table, edits));
  const auto own = [&](std::vector<ColumnId> columns) {
    for (ColumnId& id : columns)
      id = table.columns[*table.FindColumn(model.columns[*model.FindColumn(id)].name)].id;
    return columns;
  };
  for (const catalog::CheckConstraint& check : model.checks) {
    if (!like.constraints) break;
    if (HasConstraint(table, check.name))
      return Error(sqlstate::kDuplicateObject, "constraint \"{}\" already exists", check.name);
    table.checks.push_back({check.name, check.sql, like.comments ? check.comment : ""});
  }
  if (!like.indexes) return Ok();
  for (const catalog::Key& key : model.keys)
    TRY(AddKey({.columns = own(key.columns), .kind = key.kind}, {}, table, edits));
  for (const catalog::Index& index : model.indexes) {
    const std::vector<ColumnId> columns = own(index.columns);
    table.indexes.push_back(
        {TRY(edits.TakeName(table.schema, {}, NameStem(table, columns), "idx")), columns});
  }
  return Ok();
}

Status DefineElements(const ast::CreateTable& create, catalog::Table& table, Edits& edits) {
  for (size_t place = 0; place <= create.columns.size(); ++place) {
    for (const ast::Likeness& like : create.likenesses) {
      if (like.place == place) TRY(CopyLikeness(like, table, edits));
    }
    if (place < create.columns.size()) TRY(DefineColumn(create.columns[place], table, edits));
  }
  // A foreign key may refer to a key that is written after it.
  std::vector<ast::Constraint> constraints(create.constraints.begin(), create.constraints.end());
  std::ranges::stable_sort(constraints, {}, &ast::Constraint::kind);
  for (const ast::Constraint& constraint : constraints) {
    if (constraint.kind == ast::Constraint::Kind::kUnique && constraint.name.empty()) {
      const std::vector<ColumnId> columns = TRY(KeyColumns(constraint.columns, table));
      if (std::ranges::count(table.keys, columns, &catalog::Key::columns) > 0) continue;
    }
    TRY(AddConstraint(constraint, table, edits));
  }
  return Ok();
}

Status DefineByQuery(const ast::CreateTable& create, Query::Explain explain, catalog::Table& table,
                     Edits& edits) {
  Binder binder(edits.context());
  BoundQuery query = TRY(binder.BindRelation(*create.as, nullptr));
  if (create.columns.size() > query.columns.size()) {
    return Error(sqlstate::kSyntaxError, "too many column names were specified")
        .At(create.columns.back().name.position);
  }
  for (size_t i = 0; i < query.columns.size(); ++i) {
    NamedValue& column = query.columns[i];
    if (!column.declared)
      column.value = TRY(binder.build().Cast(column.value, WithoutModifiers(column.value->type)));
    const ast::Name name = i < create.columns.size() ? create.columns[i].name
                                                     : ast::Name{column.name, column.position};
    TRY(AppendColumn({.name = std::string(name.text), .type = column.value->type}, name.position,
                     table));
  }
  Materialize(query, binder.symbols());
  if (!create.with_data && explain == Query::Explain::kNo) return Ok();
  Statement& statement = edits.statement();
  statement.tag = "SELECT";
  statement.write = Write{};
  TRY(binder.Finish(std::move(query), explain, statement));
  if (explain == Query::Explain::kNo) statement.columns.clear();
  return Ok();
}

}  // namespace

Status Define(const ast::CreateTable& create, Edits& edits, Query::Explain explain) {
  edits.statement().tag = create.as == nullptr ? "CREATE TABLE" : "CREATE TABLE AS";
  catalog::Table table{.schema = TRY(SchemaForNew(create.name, edits.context()))->id};
  const Result<std::string> name =
      edits.TakeName(table.schema, {create.name.name, create.name.position});
  if (!name.ok()) return edits.Skip(name.error(), create.if_not_exists);
  table.name = *name;
  TRY(create.as == nullptr ? DefineElements(create, table, edits)
                           : DefineByQuery(create, explain, table, edits));
  if (table.columns.empty()) {
    return Error(sqlstate::kFeatureNotSupported, "a table without columns is not supported")
        .At(create.name.position);
  }
  TRY(ApplyLayout(create.layout, table, edits));
  LayOutByKey(create.layout, table);
  TRY(CheckLayout(table, edits.catalog()));
  TRY(CheckNamesNothingTemporary(table, edits.catalog()));
  edits.CreateTable(table, TabletsForNewPartition(edits.catalog(), table));
  return Ok();
}

}  // namespace colonnade::sql
