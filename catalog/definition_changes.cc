#include <algorithm>
#include <set>

#include "catalog/changes.h"
#include "catalog/convert.h"

namespace colonnade::catalog {
namespace {

Error Vanished(std::string_view what) {
  return Error(sqlstate::kSerializationFailure, "the {} was dropped meanwhile", what);
}

Status CheckFreshId(const Catalog& catalog, uint64_t id) {
  if (id == 0 || id >= catalog.next_id || catalog.objects.contains(ObjectId{id}) ||
      catalog.tablets.contains(TabletId{id})) {
    return Error(sqlstate::kInternalError, "id {} was not reserved, or is in use", id);
  }
  return Ok();
}

Status CheckParent(const Catalog& catalog, const Object& object) {
  if (object.kind == ObjectKind::kDatabase) return Ok();
  const bool is_schema = object.kind == ObjectKind::kSchema;
  const Object* parent = catalog.objects.Find(object.parent);
  if (parent != nullptr &&
      parent->kind == (is_schema ? ObjectKind::kDatabase : ObjectKind::kSchema)) {
    return Ok();
  }
  return Vanished(is_schema ? "database" : "schema");
}

Error NameTaken(const Object& object) {
  if (object.kind == ObjectKind::kDatabase) {
    return Error(sqlstate::kDuplicateDatabase, "database \"{}\" already exists", object.name);
  }
  if (object.kind == ObjectKind::kSchema) {
    return Error(sqlstate::kDuplicateSchema, "schema \"{}\" already exists", object.name);
  }
  return Error(sqlstate::kDuplicateTable, "relation \"{}\" already exists", object.name);
}

Status AddObject(Catalog& catalog, const Object& object) {
  TRY(CheckParent(catalog, object));
  if (catalog.Find(object.parent, object.name) != nullptr) return NameTaken(object);
  TRY(CheckFreshId(catalog, Raw(object.id)));
  catalog.objects.Set(object.id, object);
  catalog.names.Set({object.parent, object.name}, object.id);
  return Ok();
}

Status CheckColumnsExist(const Table& table, const std::vector<ColumnId>& ids) {
  if (std::ranges::all_of(ids, [&](ColumnId id) { return table.FindColumn(id).has_value(); })) {
    return Ok();
  }
  return Error(sqlstate::kUndefinedColumn, "a key of \"{}\" names a missing column", table.name);
}

Status CheckColumns(const Table& table) {
  if (table.columns.size() > kMaxColumns) {
    return Error(sqlstate::kTooManyColumns, "tables can have at most {} columns", kMaxColumns);
  }
  std::set<std::string_view> names;
  std::set<ColumnId> ids = {kVersionColumn, kRowIdColumn};
  for (const Column& column : table.columns) {
    if (!names.insert(column.name).second || !ids.insert(column.id).second) {
      return Error(sqlstate::kDuplicateColumn, "column \"{}\" specified more than once",
                   column.name);
    }
  }
  for (const Index& index : table.indexes) TRY(CheckColumnsExist(table, index.columns));
  TRY(CheckColumnsExist(table, table.distribution_key));
  return CheckColumnsExist(table, table.sort_key);
}

bool CoversEverySlot(const Partition& partition) {
  const std::vector<TabletRange>& ranges = partition.tablets;
  return !ranges.empty() && ranges.front().first_slot == 0 &&
         ranges.back().first_slot < kSlotCount &&
         std::ranges::adjacent_find(ranges, std::greater_equal(), &TabletRange::first_slot) ==
             ranges.end();
}

Status CheckLayout(const Table& table, size_t placements) {
  if (table.replicas < 1 || table.replicas > kMaxReplicas || table.ack_quorum > table.replicas) {
    return Error(sqlstate::kInvalidParameterValue,
                 "replicas must be from 1 to {}, and ack_quorum no more than replicas",
                 kMaxReplicas);
  }
  if (table.ensemble != 0 && table.ensemble < table.replicas) {
    return Error(sqlstate::kInvalidParameterValue, "ensemble must be no less than replicas");
  }
  if (table.partitions.empty() || !std::ranges::all_of(table.partitions, CoversEverySlot) ||
      table.tablets().size() != placements) {
    return Error(sqlstate::kInternalError, "table \"{}\" is not fully placed", table.name);
  }
  return Ok();
}

// What goes when the object goes: its children and the views that read it, and theirs in turn.
Result<std::vector<Object>> WithDependants(const Catalog& catalog, const Object& dropped,
                                           bool cascade) {
  std::vector<Object> doomed = {dropped};
  std::set<ObjectId> seen = {dropped.id};
  for (size_t next = 0; next < doomed.size(); ++next) {
    const ObjectId id = doomed[next].id;
    std::vector<const Object*> dependants = catalog.Children(id);
    for (const auto& [view_id, view] : catalog.views) {
      if (std::ranges::count(view->reads, id) > 0)
        dependants.push_back(&catalog.objects.at(view_id));
    }
    for (const Object* dependant : dependants) {
      if (!seen.insert(dependant->id).second) continue;
      if (!cascade) {
        return Error(sqlstate::kDependentObjectsExist,
                     "cannot drop \"{}\" because \"{}\" depends on it", dropped.name,
                     dependant->name)
            .WithHint("use DROP ... CASCADE to drop the dependent objects too");
      }
      doomed.push_back(*dependant);
    }
  }
  return doomed;
}

Result<Table> CopyOfTable(const Catalog& catalog, uint64_t id) {
  const Table* table = catalog.FindTable(ObjectId{id});
  if (table == nullptr) return Vanished("table");
  return *table;
}

void PutTable(Catalog& catalog, Table table) {
  const ObjectId id = table.id;
  catalog.tables.Set(id, std::make_shared<const Table>(std::move(table)));
}

}  // namespace

Status Make(Catalog& catalog, const pb::CreateDatabase& change) {
  const ObjectId id{change.id()};
  TRY(AddObject(catalog, {id, ObjectKind::kDatabase, kRoot, change.name()}));
  return AddObject(catalog, {ObjectId{change.default_schema_id()}, ObjectKind::kSchema, id,
                             std::string(kDefaultSchema)});
}

Status Make(Catalog& catalog, const pb::CreateSchema& change) {
  return AddObject(catalog, {ObjectId{change.id()}, ObjectKind::kSchema,
                             ObjectId{change.database()}, change.name()});
}

Status Make(Catalog& catalog, const pb::CreateTable& change) {
  Table table = FromProto(change.table());
  TRY(CheckColumns(table));
  TRY(CheckLayout(table, change.placements_size()));
  TRY(AddObject(catalog, {table.id, ObjectKind::kTable, table.schema, table.name}));
  auto placement = change.placements().begin();
  for (const TabletId id : table.tablets()) {
    Tablet tablet{.id = id,
                  .table = table.id,
                  .replicas = ToIds<NodeId>((placement++)->replicas()),
                  .version = catalog.version};
    TRY(CheckFreshId(catalog, Raw(id)));
    TRY(CheckReplicas(tablet.replicas));
    catalog.tablets.Set(id, std::make_shared<const Tablet>(std::move(tablet)));
  }
  PutTable(catalog, std::move(table));
  return Ok();
}

Status Make(Catalog& catalog, const pb::CreateView& change) {
  const ObjectId id{change.id()};
  View view = FromProto(change.view());
  for (const ObjectId read : view.reads) {
    if (!catalog.objects.contains(read)) return Vanished("relation that the view reads");
  }
  if (!catalog.views.contains(id)) {
    TRY(AddObject(catalog, {id, ObjectKind::kView, ObjectId{change.schema()}, change.name()}));
  }
  catalog.views.Set(id, std::make_shared<const View>(std::move(view)));
  return Ok();
}

Status Make(Catalog& catalog, const pb::DropObject& change) {
  const Object* dropped = catalog.objects.Find(ObjectId{change.id()});
  if (dropped == nullptr) return Vanished("object");
  const bool cascade = change.cascade() || dropped->kind == ObjectKind::kDatabase;
  const std::vector<Object> doomed = TRY(WithDependants(catalog, *dropped, cascade));
  for (const Object& object : doomed) {
    if (const Table* table = catalog.FindTable(object.id)) {
      for (const TabletId tablet : table->tablets()) catalog.tablets.Erase(tablet);
    }
    catalog.tables.Erase(object.id);
    catalog.views.Erase(object.id);
    catalog.names.Erase({object.parent, object.name});
    catalog.objects.Erase(object.id);
  }
  return Ok();
}

Status Make(Catalog& catalog, const pb::CreateIndex& change) {
  Table table = TRY(CopyOfTable(catalog, change.table()));
  Index index = FromProto(change.index());
  TRY(CheckColumnsExist(table, index.columns));
  if (std::ranges::count(table.indexes, index.name, &Index::name) > 0) {
    return Error(sqlstate::kDuplicateTable, "relation \"{}\" already exists", index.name);
  }
  table.indexes.push_back(std::move(index));
  PutTable(catalog, std::move(table));
  return Ok();
}

Status Make(Catalog& catalog, const pb::DropIndex& change) {
  Table table = TRY(CopyOfTable(catalog, change.table()));
  const auto named = [&](const Index& index) { return index.name == change.name(); };
  if (std::erase_if(table.indexes, named) == 0) return Vanished("index");
  PutTable(catalog, std::move(table));
  return Ok();
}

Status Make(Catalog& catalog, const pb::SetDatabaseTag& change) {
  const Object* found = catalog.objects.Find(ObjectId{change.database()});
  if (found == nullptr) return Vanished("database");
  Object database = *found;
  database.tag = change.tag();
  catalog.objects.Set(database.id, database);
  return Ok();
}

}  // namespace colonnade::catalog
