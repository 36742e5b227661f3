#include "sql/binder/ddl/undrop.h"

#include <algorithm>
#include <set>
#include <utility>

#include "catalog/history.h"
#include "sql/binder/ddl/define.h"
#include "sql/binder/ddl/layout.h"
#include "sql/binder/ddl/stored_sql.h"
#include "sql/binder/lookup.h"
#include "sql/parser/parse.h"
#include "sql/parser/sql_text.h"
#include "sql/partitions.h"
#include "sql/sequences.h"

namespace colonnade::sql {
namespace {

using ast::ObjectType;
using catalog::Catalog;
using catalog::ObjectKind;
using catalog::Table;

ObjectKind KindOf(ObjectType type) {
  if (type == ObjectType::kDatabase) return ObjectKind::kDatabase;
  if (type == ObjectType::kSchema) return ObjectKind::kSchema;
  if (type == ObjectType::kSequence) return ObjectKind::kSequence;
  return type == ObjectType::kView ? ObjectKind::kView : ObjectKind::kTable;
}

// A dropped table does not follow changes to the others, so it catches up as it returns. Each of
// these says whether it changed the table. `before` is the catalog in which it was still dropped.

bool YieldTakenNames(Table& table, const Catalog& before, const Catalog& now) {
  bool is_changed = false;
  std::set<std::string> chosen;
  const auto is_taken = [&](std::string_view name) {
    return chosen.contains(std::string(name)) || FindInSchema(table.schema, name, now).has_value();
  };
  const auto yield = [&](auto& parts) {
    for (auto& part : parts) {
      if (part.name.empty() || !FindInSchema(table.schema, part.name, before)) continue;
      part.name = *chosen.insert(ChooseName(part.name, "old", is_taken)).first;
      is_changed = true;
    }
  };
  yield(table.keys);
  yield(table.indexes);
  yield(table.partitions);
  return is_changed;
}

// A key to a table that is dropped stays, as that may yet return.
bool DropBrokenForeignKeys(Table& table, const Catalog& now) {
  const auto is_broken = [&](const catalog::ForeignKey& key) {
    const Table* target = now.FindTable(key.referenced);
    if (target == nullptr) {
      const std::vector<const catalog::PastTable*> past = catalog::PastOf(now, key.referenced);
      if (past.empty()) return true;
      target = past.back()->table.get();
    }
    return std::ranges::none_of(target->keys, [&](const catalog::Key& unique) {
      return std::ranges::is_permutation(unique.columns, key.referenced_columns);
    });
  };
  return std::erase_if(table.foreign_keys, is_broken) > 0;
}

// Its own sequences may have new names, or their schema may, or one may have been dropped for good.
Result<bool> FollowOwnSequences(Table& table, const Catalog& before, const Edits& edits) {
  const Catalog& now = edits.catalog();
  const ObjectId owner = table.staged_for == ObjectId{} ? table.id : table.staged_for;
  const auto present_name = [&](std::string_view written, ColumnId column) -> Result<std::string> {
    const auto live = ResolveSequence(written, before, edits.context().session);
    const bool may_be_anothers = live.ok() && (*live)->parent != table.schema;
    const auto name = TRY(ParseLooseName(written));
    for (const auto& [id, dropped] : before.dropped) {
      const catalog::Sequence* revived = now.sequences.Find(id);
      if (revived != nullptr && revived->owner_table == owner &&
          dropped.object.name == name->name &&
          (revived->owner_column == column || !may_be_anothers)) {
        return QualifiedNameOf(now.objects.at(id), now);
      }
    }
    return std::string(written);
  };
  bool is_changed = false;
  for (catalog::Column& column : table.columns) {
    if (column.default_sql.empty()) continue;
    std::string sql = TRY(RespellSequences(column.default_sql, [&](std::string_view written) {
      return present_name(written, column.id);
    }));
    if (column.identity != catalog::Identity::kNone &&
        OwnedSequence(now, owner, column.id) == ObjectId{}) {
      column.identity = catalog::Identity::kNone;
      sql.clear();
    }
    is_changed |= std::exchange(column.default_sql, sql) != sql;
  }
  return is_changed;
}

bool LeaveChangedGroup(Table& table, const Catalog& before) {
  const std::vector<ObjectId> others = ColocatedWith(table, before);
  if (others.empty()) return false;
  const Table& other = *before.tables.at(others[0]);
  const bool has_as_many_tablets =
      table.partitions.empty() ||
      table.partitions[0].tablets.size() == TabletsForNewPartition(before, table);
  if (has_as_many_tablets && table.fixed_tablets == other.fixed_tablets &&
      table.replicas == other.replicas && table.ensemble == other.ensemble &&
      CheckLayout(table, before).ok()) {
    return false;
  }
  table.colocation = {};
  return true;
}

Status Mend(const catalog::Object& revived, const Catalog& before, Edits& edits) {
  Table table = edits.table(revived.id);
  bool is_changed = LeaveChangedGroup(table, before);
  if (revived.kind == ObjectKind::kTable) {
    if (table.staged_for == ObjectId{})
      is_changed |= YieldTakenNames(table, before, edits.catalog());
    is_changed |= DropBrokenForeignKeys(table, edits.catalog());
    is_changed |= TRY(FollowOwnSequences(table, before, edits));
  }
  if (is_changed) edits.AlterTable(std::move(table));
  return Ok();
}

}  // namespace

Result<const catalog::Dropped*> FindDropped(ObjectType type, const ast::QualifiedName& name,
                                            const BindContext& context) {
  std::vector<ObjectId> parents;
  if (type == ObjectType::kDatabase) {
    parents = {catalog::kRoot};
  } else if (type == ObjectType::kSchema) {
    parents = {TRY(CurrentDatabase(context))->id};
  } else {
    for (const std::string_view candidate : TRY(SchemasToSearch(name, context))) {
      if (const auto schema = GetSchema(candidate, context); schema.ok())
        parents.push_back((*schema)->id);
    }
  }
  const catalog::Dropped* last = nullptr;
  for (const ObjectId parent : parents) {
    for (const auto& [id, dropped] : context.catalog.dropped) {
      const catalog::Object& object = dropped.object;
      if (object.parent == parent && object.name == name.name && object.kind == KindOf(type) &&
          (last == nullptr || dropped.at >= last->at)) {
        last = &dropped;
      }
    }
    if (last != nullptr) break;
  }
  return last;
}

Status Define(const ast::Undrop& undrop, Edits& edits) {
  const auto& [type, name, if_exists] = undrop.subject;
  edits.statement().tag = fmt::format("UNDROP {}", ast::kObjectTypeWords[Raw(type)]);
  const catalog::Dropped* dropped = TRY(FindDropped(type, name, edits.context()));
  if (dropped == nullptr) {
    return Error(type == ObjectType::kDatabase ? sqlstate::kUndefinedDatabase
                 : type == ObjectType::kSchema ? sqlstate::kUndefinedSchema
                                               : sqlstate::kUndefinedTable,
                 "there is no dropped \"{}\" to bring back", Spell(name))
        .WithHint("DROP ... FORCE and the end of history_retention are final")
        .At(name.position);
  }
  const catalog::Object object = dropped->object;
  const ast::Name new_name =
      undrop.new_name.empty() ? ast::Name{name.name, name.position} : undrop.new_name;
  Status free = Ok();
  if (type == ObjectType::kSchema) free = CheckNewSchemaName(new_name, edits.context());
  if (type >= ObjectType::kTable && edits.IsTaken(object.parent, new_name.text))
    free = DuplicateRelation(new_name.text, new_name.position);
  if (!free.ok()) return free.error().WithHint("give it another name: UNDROP ... AS name");
  if (type == ObjectType::kSchema && new_name.text != name.name)
    return Error(sqlstate::kFeatureNotSupported, "a schema comes back only under its own name");
  const catalog::Catalog before = edits.catalog();
  TRY(edits.Undrop(object.id, new_name.text));
  // Nothing outside a database bears on what is in it.
  if (type == ObjectType::kDatabase) return Ok();
  for (const auto& [id, gone] : before.dropped) {
    if (edits.catalog().tables.contains(id)) TRY(Mend(gone.object, before, edits));
    const catalog::Dropped* left = edits.catalog().dropped.Find(id);
    if (left == nullptr || left->named == gone.named) continue;
    edits.statement().notices.push_back(fmt::format(
        "view \"{}\" stays dropped: its name is taken, or what it reads has gone or changed",
        gone.object.name));
  }
  return Ok();
}

}  // namespace colonnade::sql
