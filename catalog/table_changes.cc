#include <algorithm>

#include "catalog/changes.h"
#include "catalog/convert.h"
#include "catalog/table_checks.h"

namespace colonnade::catalog {
namespace {

using Placements = google::protobuf::RepeatedPtrField<pb::Placement>;

Result<Table> CopyOfTable(const Catalog& catalog, uint64_t id) {
  const Table* table = catalog.FindTable(ObjectId{id});
  if (table == nullptr) return Vanished("table");
  return *table;
}

Error Altered(const Table& table) {
  return Error(sqlstate::kSerializationFailure, "table \"{}\" was altered meanwhile", table.name);
}

// Makes those of the table's tablets that the catalog does not have.
Status AddTablets(Catalog& catalog, const Table& table, const Placements& placements,
                  ObjectId donor = {}) {
  auto placement = placements.begin();
  for (const TabletId id : table.tablets()) {
    if (const Tablet* known = catalog.FindTablet(id)) {
      if (known->table != table.id && known->table != donor) return Altered(table);
      continue;
    }
    if (placement == placements.end()) return Vanished("partition");
    Tablet tablet{.id = id,
                  .table = table.id,
                  .replicas = ToIds<NodeId>((placement++)->replicas()),
                  .version = catalog.version};
    TRY(CheckFreshId(catalog, Raw(id)));
    TRY(CheckReplicas(tablet.replicas));
    PutTablet(catalog, std::move(tablet));
  }
  return placement == placements.end() ? Ok() : Altered(table);
}

// Those that the table does not take go with the donor.
Status TakeTablets(Catalog& catalog, const Table& table, ObjectId donor) {
  const Table* giving = catalog.FindTable(donor);
  if (giving == nullptr || donor == table.id) return Vanished("table");
  for (const TabletId id : table.tablets()) {
    Tablet tablet = *catalog.tablets.at(id);
    if (tablet.table != donor) continue;
    if (tablet.is_frozen()) return Altered(*giving);
    tablet.table = table.id;
    PutTablet(catalog, std::move(tablet));
  }
  pb::DropObject drop;
  drop.set_id(Raw(donor));
  drop.set_force(true);
  return Make(catalog, drop);
}

void ForgetAllWrites(Catalog& catalog, ObjectId table) {
  Activity activity = ActivityOf(catalog, table);
  ForgetWrites(activity, catalog.version);
  catalog.activity.Set(table, std::move(activity));
}

// A change that neither an old reader nor a writer under way needs to know of.
Status Amend(Catalog& catalog, Table table) {
  TRY(Normalize(table));
  ++table.revision;
  PutTable(catalog, std::move(table));
  return Ok();
}

}  // namespace

void PutTable(Catalog& catalog, Table table) {
  catalog.SetTable(std::make_shared<const Table>(std::move(table)));
}

void EndDefinition(Catalog& catalog, ObjectId id, Transition transition) {
  const std::shared_ptr<const Table> table = catalog.tables.at(id);
  catalog.past.tables.Set({id, table->revision}, {table, catalog.version, transition});
  catalog.EraseTable(id);
  for (const TabletId tablet_id : table->tablets()) {
    Tablet tablet = *catalog.tablets.at(tablet_id);
    if (tablet.table != id) continue;
    tablet.last_revision = table->revision;
    PutTablet(catalog, std::move(tablet));
  }
  NoteChanged(catalog, id);
  if (transition != Transition::kSameRows) ForgetAllWrites(catalog, id);
}

void BeginDefinition(Catalog& catalog, Table table) {
  for (const TabletId id : table.tablets()) {
    Tablet tablet = *catalog.tablets.at(id);
    if (std::exchange(tablet.last_revision, 0) != 0) PutTablet(catalog, std::move(tablet));
  }
  ++table.revision;
  table.since = catalog.version;
  NoteChanged(catalog, table.id);
  PutTable(catalog, std::move(table));
}

Status Make(Catalog& catalog, const pb::CreateTable& change) {
  Table table = FromProto(change.table());
  if (table.staged_for != ObjectId{} && !catalog.tables.contains(table.staged_for))
    return Vanished("table");
  const ObjectId base{change.column_group_of()};
  if (base == ObjectId{}) {
    TRY(AddObject(catalog, {table.id, ObjectKind::kTable, table.schema, table.name}));
  } else {
    TRY(AddObject(catalog, {table.id, ObjectKind::kColumnGroup, base, table.name}));
    Table grouped = *catalog.tables.at(base);
    grouped.column_groups.push_back(table.id);
    ++grouped.definition_version;
    table.schema = grouped.schema;
    TRY(Amend(catalog, std::move(grouped)));
  }
  TRY(AddTablets(catalog, table, change.placements()));
  TRY(Normalize(table));
  for (ForeignKey& key : table.foreign_keys) {
    if (key.referenced == ObjectId{}) key.referenced = table.id;
  }
  table.revision = 0;
  table.column_groups.clear();
  BeginDefinition(catalog, std::move(table));
  return Ok();
}

Status Make(Catalog& catalog, const pb::AlterTable& change) {
  Table table = FromProto(change.table());
  const Table earlier = TRY(CopyOfTable(catalog, Raw(table.id)));
  if (earlier.revision != table.revision) return Altered(earlier);
  if (change.transition() >= Raw(Transition::kDropped)) {
    return Error(sqlstate::kInternalError, "an alteration of an unknown kind");
  }
  table.name = earlier.name;
  table.schema = earlier.schema;
  table.column_groups = earlier.column_groups;
  table.definition_version = std::max(table.definition_version, earlier.definition_version);
  table.next_column_id = std::max(table.next_column_id, earlier.next_column_id);

  const ObjectId donor{change.donor()};
  TRY(AddTablets(catalog, table, change.placements(), donor));
  TRY(Normalize(table));
  if (donor != ObjectId{}) TRY(TakeTablets(catalog, table, donor));
  EndDefinition(catalog, table.id, static_cast<Transition>(change.transition()));
  // The hashes name rows by their tablets, and keys by their columns.
  if (table.tablets() != earlier.tablets() ||
      !std::ranges::equal(table.keys, earlier.keys, {}, &Key::columns, &Key::columns))
    ForgetAllWrites(catalog, table.id);
  BeginDefinition(catalog, std::move(table));
  if (!change.force()) return Ok();

  for (const TabletId id : earlier.tablets()) {
    if (catalog.tablets.at(id)->is_frozen()) catalog.tablets.Erase(id);
  }
  Activity activity = ActivityOf(catalog, earlier.id);
  activity.horizon = catalog.version;
  catalog.activity.Set(earlier.id, std::move(activity));
  return Ok();
}

Status Make(Catalog& catalog, const pb::AddPartitions& change) {
  Table table = TRY(CopyOfTable(catalog, change.table()));
  const std::optional<size_t> column = table.FindColumn(table.partitioning.column);
  if (table.definition_version != change.definition_version() || !column) return Altered(table);
  if (std::ranges::any_of(change.partitions(), &pb::Partition::is_default) ||
      std::ranges::any_of(table.partitions, &Partition::is_default))
    ++table.definition_version;
  for (const pb::Partition& partition : change.partitions())
    table.partitions.push_back(FromProto(partition, table.columns[*column].type));
  TRY(AddTablets(catalog, table, change.placements()));
  return Amend(catalog, std::move(table));
}

Status Make(Catalog& catalog, const pb::CreateIndex& change) {
  Table table = TRY(CopyOfTable(catalog, change.table()));
  Index index = FromProto(change.index());
  if (std::ranges::count(table.indexes, index.name, &Index::name) > 0) {
    return Error(sqlstate::kDuplicateTable, "relation \"{}\" already exists", index.name);
  }
  table.indexes.push_back(std::move(index));
  return Amend(catalog, std::move(table));
}

Status Make(Catalog& catalog, const pb::DropIndex& change) {
  Table table = TRY(CopyOfTable(catalog, change.table()));
  const auto named = [&](const Index& index) { return index.name == change.name(); };
  if (std::erase_if(table.indexes, named) == 0) return Vanished("index");
  return Amend(catalog, std::move(table));
}

}  // namespace colonnade::catalog
