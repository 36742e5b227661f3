#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "sql/binder/ddl/define.h"
#include "sql/binder/ddl/sequence_options.h"
#include "sql/binder/ddl/stored_sql.h"
#include "sql/binder/ddl/table_elements.h"
#include "sql/binder/lookup.h"
#include "sql/parser/sql_text.h"
#include "sql/partitions.h"

namespace colonnade::sql {
namespace {

using ast::ObjectType;
using catalog::ObjectKind;

ObjectKind KindOf(ObjectType type) {
  if (type == ObjectType::kDatabase) return ObjectKind::kDatabase;
  if (type == ObjectType::kSchema) return ObjectKind::kSchema;
  if (type == ObjectType::kSequence) return ObjectKind::kSequence;
  return type == ObjectType::kView ? ObjectKind::kView : ObjectKind::kTable;
}

// The last of that name to have been dropped, or null.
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

Result<Named> FindToDrop(const ast::Drop& drop, const ast::QualifiedName& name,
                         const BindContext& context) {
  if (drop.type == ObjectType::kColumnGroup) {
    const catalog::Table& table = *TRY(GetTable(drop.table, context));
    if (const catalog::Object* group = context.catalog.Find(table.id, name.name))
      return Named{.object = group};
    return Error(sqlstate::kUndefinedObject, "table \"{}\" has no column group \"{}\"", table.name,
                 name.name);
  }
  if (drop.type == ObjectType::kDatabase && name.name == context.session.database)
    return Error(sqlstate::kObjectInUse, "cannot drop the currently open database");
  Result<Named> named = GetNamed(drop.type, name, context);
  if (named.ok() || !drop.force || drop.type == ObjectType::kIndex) return named;
  const catalog::Dropped* dropped = TRY(FindDropped(drop.type, name, context));
  if (dropped == nullptr) return named;
  return Named{.object = &dropped->object};
}

Status DropIndex(ObjectId id, std::string_view name, bool cascade, Edits& edits) {
  const catalog::Table& table = edits.table(id);
  const auto key = std::ranges::find(table.keys, name, &catalog::Key::name);
  if (key == table.keys.end()) return edits.DropIndex(id, name);
  if (key->kind == catalog::Key::Kind::kUniqueIndex)
    return DropUniqueIndex(name, id, cascade, edits);
  return Error(sqlstate::kDependentObjectsExist, "index \"{}\" belongs to a constraint", name)
      .WithHint("use ALTER TABLE ... DROP CONSTRAINT");
}

// While it was gone, a new table may have taken the names of its indexes and sequences, and those
// that it was co-located with may have split.
void MendUndropped(ObjectId id, const catalog::Catalog& before, Edits& edits) {
  catalog::Table table = edits.table(id);
  bool is_changed = false;
  const auto mend_names = [&](auto& indexes) {
    for (auto& index : indexes) {
      const auto is_taken = [&](std::string_view name) {
        return FindInSchema(table.schema, name, before).has_value();
      };
      if (!is_taken(index.name)) continue;
      index.name = ChooseName(index.name, "old", is_taken);
      is_changed = true;
    }
  };
  mend_names(table.keys);
  mend_names(table.indexes);
  for (catalog::Column& column : table.columns) {
    const ObjectId sequence = OwnedSequence(edits.catalog(), id, column.id);
    if (sequence == ObjectId{} || !column.default_sql.starts_with("nextval(")) continue;
    const catalog::Object& object = edits.catalog().objects.at(sequence);
    if (object.name == before.dropped.at(sequence).object.name) continue;
    column.default_sql =
        fmt::format("nextval({})", QuoteLiteral(QualifiedNameOf(object, edits.catalog())));
    is_changed = true;
  }
  const uint32_t tablets = TabletsForNewPartition(before, table);
  if (table.colocation != ObjectId{} && !table.partitions.empty() &&
      table.partitions[0].tablets.size() != tablets) {
    table.colocation = {};
    is_changed = true;
  }
  if (is_changed) edits.AlterTable(std::move(table));
}

void Empty(ObjectId id, Edits& edits) {
  catalog::Table table = edits.table(id);
  const uint32_t tablets = TabletsForNewPartition(edits.catalog(), table);
  for (catalog::Partition& partition : table.partitions) partition.tablets.clear();
  edits.AlterTable(std::move(table), {catalog::Transition::kTruncated, tablets});
}

// Adds the tables whose foreign keys refer to these, or fails without `cascade`.
Status AddReferrers(std::set<ObjectId>& tables, bool cascade, const catalog::Catalog& catalog) {
  for (size_t known = 0; known != tables.size();) {
    known = tables.size();
    for (const auto& [id, table] : catalog.tables) {
      for (const catalog::ForeignKey& key : table->foreign_keys) {
        if (!tables.contains(key.referenced) || !tables.insert(id).second || cascade) continue;
        return Error(sqlstate::kFeatureNotSupported,
                     "cannot truncate a table referenced in a foreign key constraint")
            .WithHint(fmt::format("truncate \"{}\" at the same time, or use CASCADE", table->name));
      }
    }
  }
  return Ok();
}

}  // namespace

Status Define(const ast::Drop& drop, Edits& edits) {
  edits.statement().tag = fmt::format("DROP {}", ast::kObjectTypeWords[Raw(drop.type)]);
  struct Target {
    Named::Kind kind;
    uint32_t position;
  };
  // Newest first, so that a view goes before what it reads.
  std::map<std::pair<ObjectId, std::string_view>, Target, std::greater<>> targets;
  for (const ast::QualifiedName& name : drop.names) {
    const Result<Named> named = FindToDrop(drop, name, edits.context());
    if (named.ok()) {
      targets.emplace(std::pair(named->object->id, name.name), Target{named->kind, name.position});
    } else {
      TRY(edits.Skip(named.error().At(name.position),
                     drop.if_exists && SaysMissing(named.error())));
    }
  }

  const catalog::Catalog before = edits.catalog();
  for (const auto& [key, target] : targets) {
    const auto& [id, name] = key;
    // An earlier drop may have cascaded to it.
    if (before.objects.contains(id) && !edits.catalog().objects.contains(id)) continue;
    const Status dropped =
        target.kind == Named::Kind::kIndex       ? DropIndex(id, name, drop.cascade, edits)
        : target.kind == Named::Kind::kPartition ? DropPartitions(id, {&name, 1}, drop.force, edits)
                                                 : edits.Drop(id, drop.cascade, drop.force);
    if (!dropped.ok()) return dropped.error().At(target.position);
  }
  return targets.empty() ? Ok() : FollowDrops(before, drop.cascade, edits);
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
  if (type == ObjectType::kTable) MendUndropped(object.id, before, edits);
  return Ok();
}

Status Define(const ast::Truncate& truncate, Edits& edits) {
  edits.statement().tag = "TRUNCATE TABLE";
  std::set<ObjectId> tables;
  std::map<ObjectId, std::vector<std::string_view>> partitions;
  for (const ast::QualifiedName& name : truncate.tables) {
    const Named named = TRY(GetNamed(ObjectType::kTable, name, edits.context()));
    if (named.kind == Named::Kind::kPartition) {
      partitions[named.object->id].push_back(name.name);
    } else {
      tables.insert(named.object->id);
    }
  }
  TRY(AddReferrers(tables, truncate.cascade, edits.catalog()));
  for (const auto& [id, names] : partitions) {
    if (!tables.contains(id)) TRY(TruncatePartitions(id, names, edits));
  }
  const catalog::Catalog before = edits.catalog();
  for (const ObjectId id : tables) {
    TRY(CheckWritable(edits.table(id)));
    edits.Require(id, catalog::privilege::kTruncate);
    Empty(id, edits);
    for (const ObjectId group : before.tables.at(id)->column_groups) Empty(group, edits);
  }
  for (const auto& [id, sequence] : before.sequences) {
    if (truncate.restart_identity && tables.contains(sequence.owner_table))
      TRY(ChangeSequence(id, {.restart = ast::SequenceOptions::NumberOrDefault()}, edits));
  }
  return Ok();
}

}  // namespace colonnade::sql
