#include "sql/binder/ddl/edits.h"

#include "catalog/apply.h"
#include "catalog/convert.h"
#include "catalog/edit.pb.h"
#include "sql/binder/statements.h"
#include "sql/parser/sql_text.h"

namespace colonnade::sql {

namespace pb = catalog::pb;

pb::Change& AddChange(Statement& statement) {
  return *statement.changes.emplace_back(std::make_shared<pb::Change>());
}

Edits::Edits(const BindContext& context)
    : catalog_(context.catalog),
      context_{catalog_, context.session, context.system_tables, context.parameters,
               context.parameter_types} {}

Status Edits::Skip(const Error& error, bool is_allowed) {
  if (!is_allowed) return error;
  statement_.notices.push_back(error.message() + ", skipping");
  return Ok();
}

Result<std::optional<Named>> Edits::Find(const ast::Subject& subject, bool any_relation) {
  const Result<Named> named = GetNamed(subject.type, subject.name, context_, any_relation);
  if (named.ok()) return *named;
  TRY(Skip(named.error(), subject.if_exists && SaysMissing(named.error())));
  return std::nullopt;
}

void Edits::Require(ObjectId object, catalog::Privileges privileges) {
  statement_.needs.push_back({object, privileges});
}

bool Edits::IsTaken(ObjectId schema, std::string_view name) const {
  const Names::value_type key(schema, name);
  return taken_.contains(key) || (!released_.contains(key) && FindInSchema(schema, name, catalog_));
}

Result<std::string> Edits::TakeName(ObjectId schema, ast::Name name, std::string stem,
                                    std::string_view suffix) {
  const auto is_taken = [&](std::string_view candidate) { return IsTaken(schema, candidate); };
  if (!name.empty() && is_taken(name.text)) return DuplicateRelation(name.text, name.position);
  std::string taken =
      name.empty() ? ChooseName(std::move(stem), suffix, is_taken) : std::string(name.text);
  taken_.emplace(schema, taken);
  return taken;
}

void Edits::ReleaseName(ObjectId schema, const std::string& name) {
  released_.emplace(schema, name);
}

Status Edits::ApplyLast() { return catalog::ApplyChange(catalog_, *statement_.changes.back()); }

void Edits::CreateDatabase(std::string_view name) {
  AddChange(statement_).mutable_create_database()->set_name(std::string(name));
}

void Edits::SetOwnerOfNew(ObjectId parent, std::string_view name, std::string_view owner) {
  pb::AccessChange::Adopt& change = *AddChange(statement_).mutable_access()->mutable_adopt();
  change.set_parent(Raw(parent));
  change.set_name(std::string(name));
  change.set_owner(std::string(owner));
}

void Edits::CreateSchema(ObjectId database, std::string_view name) {
  pb::CreateSchema& change = *AddChange(statement_).mutable_create_schema();
  change.set_database(Raw(database));
  change.set_name(std::string(name));
}

void Edits::CreateTable(catalog::Table table, uint32_t tablet_count, ObjectId column_group_of) {
  if (table.partitioning.method == catalog::PartitionMethod::kNone) table.partitions.assign(1, {});
  pb::CreateTable& change = *AddChange(statement_).mutable_create_table();
  *change.mutable_table() = catalog::ToProto(table);
  change.set_tablet_count(tablet_count);
  change.set_column_group_of(Raw(column_group_of));
}

void Edits::CreateView(ObjectId schema, std::string_view name, const catalog::View& view) {
  pb::CreateView& change = *AddChange(statement_).mutable_create_view();
  change.set_schema(Raw(schema));
  change.set_name(std::string(name));
  *change.mutable_view() = catalog::ToProto(view);
}

void Edits::CreateSequence(ObjectId schema, std::string_view name,
                           const catalog::Sequence& sequence, std::string_view owner_name) {
  pb::PutSequence& change =
      *last_changes_.emplace_back(std::make_shared<Change>())->mutable_put_sequence();
  change.set_schema(Raw(schema));
  change.set_name(std::string(name));
  change.set_owner_name(std::string(owner_name));
  *change.mutable_sequence() = catalog::ToProto(sequence);
}

void Edits::AddPartition(const catalog::Table& table, const catalog::Partition& partition,
                         uint32_t tablet_count) {
  pb::AddPartitions& change = *AddChange(statement_).mutable_add_partitions();
  change.set_table(Raw(table.id));
  change.set_definition_version(table.definition_version);
  change.set_tablet_count(tablet_count);
  *change.add_partitions() = catalog::ToProto(partition);
}

void Edits::AlterTable(catalog::Table table, Alteration how) {
  const ObjectId id = table.id;
  table.revision = catalog_.tables.at(id)->revision;
  table.column_groups = catalog_.tables.at(id)->column_groups;
  pb::AlterTable& change = *AddChange(statement_).mutable_alter_table();
  *change.mutable_table() = catalog::ToProto(table);
  change.set_transition(Raw(how.transition));
  change.set_tablet_count(how.tablet_count);
  change.set_donor(Raw(how.donor));
  change.set_force(how.force);
  ++table.revision;
  catalog_.SetTable(std::make_shared<const catalog::Table>(std::move(table)));
}

Status Edits::AlterView(ObjectId id, const catalog::View& view) {
  const catalog::Object& object = catalog_.objects.at(id);
  CreateView(object.parent, object.name, view);
  statement_.changes.back()->mutable_create_view()->set_id(Raw(id));
  return ApplyLast();
}

Status Edits::AlterSequence(ObjectId id, const catalog::Sequence& sequence, bool keep_position) {
  pb::PutSequence& change = *AddChange(statement_).mutable_put_sequence();
  change.set_id(Raw(id));
  change.set_keep_position(keep_position);
  *change.mutable_sequence() = catalog::ToProto(sequence);
  return ApplyLast();
}

Status Edits::CreateIndex(ObjectId table, const catalog::Index& index) {
  pb::CreateIndex& change = *AddChange(statement_).mutable_create_index();
  change.set_table(Raw(table));
  *change.mutable_index() = catalog::ToProto(index);
  return ApplyLast();
}

Status Edits::DropIndex(ObjectId table, std::string_view name) {
  pb::DropIndex& change = *AddChange(statement_).mutable_drop_index();
  change.set_table(Raw(table));
  change.set_name(std::string(name));
  return ApplyLast();
}

Status Edits::Rename(ObjectId id, ObjectId parent, std::string_view name) {
  pb::RenameObject& change = *AddChange(statement_).mutable_rename_object();
  change.set_id(Raw(id));
  change.set_parent(Raw(parent));
  change.set_name(std::string(name));
  return ApplyLast();
}

Status Edits::SetComment(ObjectId id, std::string_view comment) {
  pb::SetComment& change = *AddChange(statement_).mutable_set_comment();
  change.set_id(Raw(id));
  change.set_comment(std::string(comment));
  return ApplyLast();
}

Status Edits::Drop(ObjectId id, bool cascade, bool force) {
  pb::DropObject& change = *AddChange(statement_).mutable_drop_object();
  change.set_id(Raw(id));
  change.set_cascade(cascade);
  change.set_force(force);
  return ApplyLast();
}

Status Edits::Undrop(ObjectId id, std::string_view name) {
  pb::Undrop& change = *AddChange(statement_).mutable_undrop();
  change.set_id(Raw(id));
  change.set_name(std::string(name));
  return ApplyLast();
}

Statement Edits::Finish() && {
  statement_.changes.insert(statement_.changes.end(), last_changes_.begin(), last_changes_.end());
  if (!work_.passes.empty() || work_.key_check)
    statement_.table_work = std::make_shared<const TableWork>(std::move(work_));
  return std::move(statement_);
}

}  // namespace colonnade::sql
