#include "sql/needs.h"

#include <algorithm>
#include <optional>
#include <string>

#include "catalog/edit.pb.h"
#include "catalog/privileges.h"

namespace colonnade::sql {
namespace {

using catalog::Catalog;
using catalog::Need;
using catalog::Object;
using catalog::ObjectKind;
using catalog::pb::Change;
namespace privilege = catalog::privilege;

class NeedList {
 public:
  NeedList(const Catalog& catalog, const catalog::Role& role) : catalog_(catalog), role_(role) {}

  Status Add(const Statement& statement);
  std::vector<Need> Take() { return std::move(needs_); }

 private:
  void Add(const Command& command);
  Status Add(const Change& change);
  void Own(uint64_t id) { needs_.push_back({ObjectId{id}, privilege::kOwn}); }
  Status CreateIn(uint64_t parent);
  void Drop(const catalog::pb::DropObject& drop);
  Status CreateTable(const catalog::pb::CreateTable& create);
  Status CreateView(const catalog::pb::CreateView& create);
  void Alter(const catalog::pb::AlterTable& alter);

  const Catalog& catalog_;
  const catalog::Role& role_;
  std::vector<Need> needs_;
};

Status NeedList::Add(const Statement& statement) {
  needs_.insert(needs_.end(), statement.needs.begin(), statement.needs.end());
  if (statement.command) Add(*statement.command);
  // When a relation changes, so does the text of the views that read it, whoever owns them.
  const bool views_follow = std::ranges::any_of(statement.changes, [](const auto& change) {
    return change->has_rename_object() || change->has_alter_table();
  });
  for (const auto& change : statement.changes) {
    if (!views_follow || change->create_view().id() == 0) TRY(Add(*change));
    if (change->has_undrop()) break;  // The rest mend what it brought back, whoever owns that.
  }
  for (const Statement& step : statement.steps) TRY(Add(step));
  return Ok();
}

void NeedList::Add(const Command& command) {
  using enum Command::Kind;
  // Whose query may be cancelled is decided where it runs.
  if (command.kind <= kSetTransaction || command.kind == kCancelQuery) return;
  const bool maintains = command.kind == kOptimizeTable || command.kind == kCheckTable;
  Own(maintains ? Raw(command.table) : 0);
}

Status NeedList::CreateIn(uint64_t parent) {
  if (ObjectId{parent} != catalog::kRoot) {
    needs_.push_back({ObjectId{parent}, privilege::kCreate});
  } else if (!role_.superuser && !role_.create_database) {
    return Error(sqlstate::kInsufficientPrivilege, "permission denied to create database");
  }
  return Ok();
}

// The owner of a schema may drop whatever is in it.
void NeedList::Drop(const catalog::pb::DropObject& drop) {
  const Object* object = catalog_.objects.Find(ObjectId{drop.id()});
  const Object* parent = object == nullptr ? nullptr : catalog_.objects.Find(object->parent);
  const bool owns_schema = parent != nullptr && parent->kind == ObjectKind::kSchema &&
                           ActsAs(catalog_.access, role_.id, OwnerOf(catalog_, *parent));
  Own(owns_schema ? Raw(parent->id) : drop.id());
}

// To forget the past as well is the owner's right.
void NeedList::Alter(const catalog::pb::AlterTable& alter) {
  const bool truncates =
      alter.transition() == Raw(catalog::Transition::kTruncated) && !alter.force();
  needs_.push_back(
      {ObjectId{alter.table().id()}, truncates ? privilege::kTruncate : privilege::kOwn});
  if (alter.donor() != 0) Own(alter.donor());
}

// A column group and a temporary partition are part of their table.
Status NeedList::CreateTable(const catalog::pb::CreateTable& create) {
  const uint64_t whole = std::max(create.column_group_of(), create.table().staged_for());
  if (whole != 0) {
    Own(whole);
    return Ok();
  }
  return CreateIn(create.table().schema());
}

// Whoever reads through a view is not asked for USAGE on schemas, so its maker is.
Status NeedList::CreateView(const catalog::pb::CreateView& create) {
  if (create.id() != 0) Own(create.id());
  for (const uint64_t read : create.view().reads()) {
    if (const Object* relation = catalog_.objects.Find(ObjectId{read}))
      needs_.push_back({relation->parent, privilege::kUsage});
  }
  return CreateIn(create.schema());
}

Status NeedList::Add(const Change& change) {
  switch (change.kind_case()) {
    case Change::kAccess:  // Its binder has checked.
      break;
    case Change::kCreateDatabase:
      return CreateIn(Raw(catalog::kRoot));
    case Change::kCreateSchema:
      return CreateIn(change.create_schema().database());
    case Change::kCreateTable:
      return CreateTable(change.create_table());
    case Change::kCreateView:
      return CreateView(change.create_view());
    case Change::kPutSequence:
      if (const uint64_t table = change.put_sequence().sequence().owner_table()) Own(table);
      if (change.put_sequence().id() == 0) return CreateIn(change.put_sequence().schema());
      Own(change.put_sequence().id());
      break;
    case Change::kMoveSequence:
      Own(change.move_sequence().id());
      break;
    case Change::kDropObject:
      Drop(change.drop_object());
      break;
    case Change::kUndrop: {
      Own(change.undrop().id());
      const catalog::Dropped* dropped = catalog_.dropped.Find(ObjectId{change.undrop().id()});
      return dropped == nullptr ? Ok() : CreateIn(Raw(dropped->object.parent));
    }
    case Change::kRenameObject:
      Own(change.rename_object().id());
      return CreateIn(change.rename_object().parent());
    case Change::kSetComment:
      Own(change.set_comment().id());
      break;
    case Change::kAlterTable:
      Alter(change.alter_table());
      break;
    case Change::kAddPartitions:
      Own(change.add_partitions().table());
      break;
    case Change::kCreateIndex:
      Own(change.create_index().table());
      break;
    case Change::kDropIndex:
      Own(change.drop_index().table());
      break;
    default:
      needs_.emplace_back();
  }
  return Ok();
}

struct NewObject {
  uint64_t parent = 0;
  std::string name;
  uint64_t part_of = 0;  // A table, whose owner it shares.
};

std::optional<NewObject> MadeBy(const Change& change, const Catalog& catalog) {
  if (change.has_create_database()) return NewObject{0, change.create_database().name()};
  if (const auto& create = change.create_schema(); change.has_create_schema())
    return NewObject{create.database(), create.name()};
  if (const auto& create = change.create_view(); change.has_create_view() && create.id() == 0)
    return NewObject{create.schema(), create.name()};
  if (const auto& put = change.put_sequence(); change.has_put_sequence() && put.id() == 0) {
    const Object* table = catalog.Find(ObjectId{put.schema()}, put.owner_name());
    return NewObject{put.schema(), put.name(),
                     table == nullptr ? put.sequence().owner_table() : Raw(table->id)};
  }
  if (!change.has_create_table() || change.create_table().column_group_of() != 0)
    return std::nullopt;
  const catalog::pb::Table& table = change.create_table().table();
  return NewObject{table.schema(), table.name(), table.staged_for()};
}

}  // namespace

Result<std::vector<Need>> NeedsOf(const Statement& statement, const Catalog& catalog,
                                  const catalog::Role& role) {
  NeedList list(catalog, role);
  TRY(list.Add(statement));
  return list.Take();
}

void AddOwners(Statement& statement, const Catalog& catalog, std::string_view role) {
  auto& changes = statement.changes;
  for (size_t i = 0; i < changes.size(); ++i) {
    const std::optional<NewObject> made = MadeBy(*changes[i], catalog);
    const bool has_owner = i + 1 < changes.size() && changes[i + 1]->access().has_adopt();
    if (!made || has_owner) continue;
    const Object* table = catalog.objects.Find(ObjectId{made->part_of});
    auto& adopt = *(*changes.insert(changes.begin() + i + 1, std::make_shared<Change>()))
                       ->mutable_access()
                       ->mutable_adopt();
    adopt.set_parent(made->parent);
    adopt.set_name(made->name);
    adopt.set_owner(table == nullptr ? std::string(role)
                                     : catalog.access.roles.at(OwnerOf(catalog, *table))->name);
  }
}

}  // namespace colonnade::sql
