#include <algorithm>
#include <utility>

#include "sql/binder/ddl/define.h"
#include "sql/binder/ddl/stored_sql.h"
#include "sql/binder/ddl/table_elements.h"
#include "sql/binder/ddl/views.h"
#include "sql/binder/lookup.h"
#include "sql/temporary.h"

// What changes only the names of things, or the comments on them.
namespace colonnade::sql {
namespace {

// The name and the comment of something that a table's definition holds.
struct Label {
  std::string* name = nullptr;
  std::string* comment = nullptr;
};

template <typename Item>
std::optional<Label> FindLabel(std::vector<Item>& items, std::string_view name) {
  const auto item = std::ranges::find(items, name, &Item::name);
  if (item == items.end()) return std::nullopt;
  return Label{&item->name, &item->comment};
}

Label IndexLabel(catalog::Table& table, std::string_view name) {
  const std::optional<Label> key = FindLabel(table.keys, name);
  return key ? *key : *FindLabel(table.indexes, name);
}

Result<Label> ConstraintLabel(catalog::Table& table, ast::Name name) {
  if (!HasConstraint(table, name.text)) {
    return Error(sqlstate::kUndefinedObject, "constraint \"{}\" of table \"{}\" does not exist",
                 name.text, table.name)
        .At(name.position);
  }
  if (const std::optional<Label> check = FindLabel(table.checks, name.text)) return *check;
  if (const std::optional<Label> key = FindLabel(table.foreign_keys, name.text)) return *key;
  return *FindLabel(table.keys, name.text);
}

Result<size_t> GetViewColumn(const catalog::View& view, ast::Name name) {
  const auto column = std::ranges::find(view.column_names, name.text);
  if (column != view.column_names.end()) return column - view.column_names.begin();
  return Error(sqlstate::kUndefinedColumn, "column \"{}\" does not exist", name.text)
      .At(name.position);
}

// The table whose column or constraint is meant.
Result<catalog::Table> OwnDefinition(const Named& named, const Edits& edits) {
  if (named.is(catalog::ObjectKind::kTable) &&
      edits.table(named.object->id).staged_for == ObjectId{})
    return edits.table(named.object->id);
  return Error(sqlstate::kWrongObjectType, "this is not a table with a definition of its own");
}

Error ColumnExists(ast::Name name) {
  return Error(sqlstate::kDuplicateColumn, "column \"{}\" already exists", name.text)
      .At(name.position);
}

Status RenameColumn(const Named& named, ast::Name from, ast::Name to, Edits& edits) {
  const catalog::Catalog before = edits.catalog();
  const ObjectId id = named.object->id;
  if (named.is(catalog::ObjectKind::kView)) {
    catalog::View view = *before.views.at(id);
    const size_t column = TRY(GetViewColumn(view, from));
    if (std::ranges::count(view.column_names, to.text) > 0) return ColumnExists(to);
    view.column_names[column] = to.text;
    TRY(edits.AlterView(id, view));
    return HideColumnChanges(before, id, edits);
  }
  catalog::Table table = TRY(OwnDefinition(named, edits));
  catalog::Column& column = table.columns[TRY(GetColumn(table, from))];
  if (table.FindColumn(to.text)) return ColumnExists(to);
  column.name = to.text;
  for (catalog::CheckConstraint& check : table.checks)
    check.sql = TRY(RespellCheck(check.sql, from.text, to.text));
  for (const ObjectId group_id : table.column_groups) {
    catalog::Table group = edits.table(group_id);
    if (const std::optional<size_t> copy = group.FindColumn(column.id)) {
      group.columns[*copy].name = to.text;
      edits.AlterTable(std::move(group));
    }
  }
  edits.AlterTable(std::move(table));
  return HideColumnChanges(before, id, edits);
}

Status RenameConstraint(const Named& named, ast::Name from, ast::Name to, Edits& edits) {
  catalog::Table table = TRY(OwnDefinition(named, edits));
  const Label label = TRY(ConstraintLabel(table, from));
  if (FindLabel(table.keys, from.text)) TRY(edits.TakeName(table.schema, to));
  if (HasConstraint(table, to.text)) {
    return Error(sqlstate::kDuplicateObject, "constraint \"{}\" already exists", to.text)
        .At(to.position);
  }
  *label.name = to.text;
  std::ranges::sort(table.checks, {}, &catalog::CheckConstraint::name);
  edits.AlterTable(std::move(table));
  return Ok();
}

// An index, a key or a partition.
Status RenamePart(const Named& named, std::string_view from, ast::Name to, Edits& edits) {
  catalog::Table table = edits.table(named.object->id);
  const std::string name = TRY(edits.TakeName(table.schema, to));
  if (named.kind == Named::Kind::kIndex) {
    *IndexLabel(table, from).name = name;
  } else {
    std::ranges::find(table.partitions, from, &catalog::Partition::name)->name = name;
  }
  edits.AlterTable(std::move(table));
  return Ok();
}

Status RenameObject(const catalog::Object& object, ast::Name to, Edits& edits) {
  if (object.kind == catalog::ObjectKind::kSchema) {
    TRY(CheckNewSchemaName(to, edits.context()));
  } else if (object.kind != catalog::ObjectKind::kDatabase) {
    TRY(edits.TakeName(object.parent, to));
  } else if (object.name == edits.context().session.database) {
    return Error(sqlstate::kFeatureNotSupported, "current database cannot be renamed");
  }
  return edits.Rename(object.id, object.parent, to.text);
}

// A table takes its indexes, partitions and sequences along.
Status MoveToSchema(const catalog::Object& object, ast::Name name, Edits& edits) {
  const catalog::Catalog before = edits.catalog();
  const ObjectId schema = TRY(GetSchema(name.text, edits.context()))->id;
  if (schema == object.parent) return Ok();
  if (name.text.starts_with(kTemporarySchema) ||
      before.objects.at(object.parent).name.starts_with(kTemporarySchema))
    return Error(sqlstate::kFeatureNotSupported,
                 "cannot move objects into or out of temporary schemas");
  const catalog::Sequence* sequence = before.sequences.Find(object.id);
  const catalog::Table* table = before.FindTable(object.id);
  if ((sequence != nullptr && sequence->owner_table != ObjectId{}) ||
      (table != nullptr && table->staged_for != ObjectId{})) {
    return Error(sqlstate::kFeatureNotSupported, "\"{}\" stays in the schema of its table",
                 object.name);
  }
  std::vector<ObjectId> moved = {object.id};
  if (table != nullptr) {
    for (const auto& key : table->keys) TRY(edits.TakeName(schema, {key.name}));
    for (const auto& index : table->indexes) TRY(edits.TakeName(schema, {index.name}));
    for (const auto& partition : table->partitions) {
      if (!partition.name.empty()) TRY(edits.TakeName(schema, {partition.name}));
    }
    for (const auto& [id, owned] : before.sequences) {
      if (owned.owner_table == object.id) moved.push_back(id);
    }
    for (const auto& [id, staged] : before.tables) {
      if (staged->staged_for == object.id) moved.push_back(id);
    }
  }
  for (const ObjectId id : moved)
    TRY(edits.Rename(id, schema, TRY(edits.TakeName(schema, {before.objects.at(id).name}))));
  return Ok();
}

Status CommentOnMember(const Named& named, const ast::Comment& comment, Edits& edits) {
  if (named.is(catalog::ObjectKind::kView) && comment.member == ast::Member::kColumn) {
    catalog::View view = *edits.catalog().views.at(named.object->id);
    view.column_comments.resize(view.column_names.size());
    view.column_comments[TRY(GetViewColumn(view, comment.member_name))] = comment.text;
    return edits.AlterView(named.object->id, view);
  }
  catalog::Table table = TRY(OwnDefinition(named, edits));
  if (comment.member == ast::Member::kColumn) {
    table.columns[TRY(GetColumn(table, comment.member_name))].comment = comment.text;
  } else {
    *TRY(ConstraintLabel(table, comment.member_name)).comment = comment.text;
  }
  edits.AlterTable(std::move(table));
  return Ok();
}

}  // namespace

Status Define(const ast::Rename& rename, Edits& edits) {
  edits.statement().tag = fmt::format("ALTER {}", ast::kObjectTypeWords[Raw(rename.subject.type)]);
  const std::optional<Named> named = TRY(edits.Find(rename.subject, /*any_relation=*/true));
  if (!named) return Ok();
  if (rename.member == ast::Member::kColumn)
    return RenameColumn(*named, rename.member_name, rename.new_name, edits);
  if (rename.member == ast::Member::kConstraint)
    return RenameConstraint(*named, rename.member_name, rename.new_name, edits);
  const bool moves = rename.new_name.empty();
  if (named->kind != Named::Kind::kObject) {
    if (!moves) return RenamePart(*named, rename.subject.name.name, rename.new_name, edits);
    return Error(sqlstate::kFeatureNotSupported,
                 "an index or a partition stays in the schema of its table");
  }
  const catalog::Catalog before = edits.catalog();
  const catalog::Object object = *named->object;
  TRY(moves ? MoveToSchema(object, rename.new_schema, edits)
            : RenameObject(object, rename.new_name, edits));
  return FollowRenames(before, edits);
}

Status Define(const ast::Comment& comment, Edits& edits) {
  constexpr size_t kMaxCommentBytes = 65536;
  edits.statement().tag = "COMMENT";
  if (comment.text.size() > kMaxCommentBytes)
    return Error(sqlstate::kLimitExceeded, "a comment can have at most {} bytes", kMaxCommentBytes);
  const bool is_on_member = comment.member != ast::Member::kNone;
  const Named named = *TRY(edits.Find(comment.subject, /*any_relation=*/is_on_member));
  if (is_on_member) return CommentOnMember(named, comment, edits);
  if (named.kind == Named::Kind::kObject) return edits.SetComment(named.object->id, comment.text);
  if (named.kind == Named::Kind::kPartition)
    return Error(sqlstate::kFeatureNotSupported, "a comment on a partition is not supported");
  catalog::Table table = edits.table(named.object->id);
  *IndexLabel(table, comment.subject.name.name).comment = comment.text;
  edits.AlterTable(std::move(table));
  return Ok();
}

}  // namespace colonnade::sql
