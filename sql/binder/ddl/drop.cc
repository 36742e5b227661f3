#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "sql/binder/ddl/define.h"
#include "sql/binder/ddl/sequence_options.h"
#include "sql/binder/ddl/stored_sql.h"
#include "sql/binder/ddl/table_elements.h"
#include "sql/binder/ddl/undrop.h"
#include "sql/binder/lookup.h"
#include "sql/partitions.h"

namespace colonnade::sql {
namespace {

using ast::ObjectType;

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

Status Define(const ast::Truncate& truncate, Edits& edits) {
  edits.statement().tag = "TRUNCATE TABLE";
  std::set<ObjectId> tables;
  std::map<ObjectId, std::vector<std::string_view>> partitions;
  for (const ast::QualifiedName& name : truncate.tables) {
    const Named named = TRY(GetNamed(ObjectType::kTable, name, edits.context()));
    if (LeavesOutAllRows(name, TRY(GetRelation(name, edits.context())))) {
      return Error(sqlstate::kWrongObjectType, "cannot truncate only a partitioned table")
          .WithHint("leave out ONLY, or name its partitions")
          .At(name.position);
    }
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
