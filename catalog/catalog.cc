#include "catalog/catalog.h"

#include <fmt/core.h>

#include <algorithm>

#include "catalog/column_place.h"

namespace colonnade::catalog {
namespace {

uint64_t& TotalOf(Tablet& tablet, PartContent content) {
  if (content == PartContent::kRows) return tablet.rows;
  return content == PartContent::kMarks ? tablet.marks : tablet.past_rows;
}

std::vector<std::string_view> InnerNamesOf(const Table* table) {
  std::vector<std::string_view> names;
  if (table == nullptr) return names;
  for (const Index& index : table->indexes) names.emplace_back(index.name);
  for (const Key& key : table->keys) names.emplace_back(key.name);
  for (const Partition& partition : table->partitions) {
    if (!partition.name.empty()) names.emplace_back(partition.name);
  }
  return names;
}

bool Refers(const Table& table) {
  const auto has_default = [](const Column& column) { return !column.default_sql.empty(); };
  return !table.foreign_keys.empty() || table.staged_for != ObjectId{} ||
         std::ranges::any_of(table.columns, has_default);
}

// `next` is null if the table goes.
void Reindex(Catalog& catalog, ObjectId id, const Table* next) {
  const std::vector<std::string_view> before = InnerNamesOf(catalog.FindTable(id));
  const std::vector<std::string_view> after = InnerNamesOf(next);
  const auto count = [&](std::string_view name, int change) {
    std::pair key(std::string(name), id);
    const uint32_t* known = catalog.inner_names.Find(key);
    const int64_t uses = int64_t{known == nullptr ? 0 : *known} + change;
    uses > 0 ? catalog.inner_names.Set(std::move(key), uses) : catalog.inner_names.Erase(key);
  };
  auto [gone, added] = std::ranges::mismatch(before, after);
  for (; gone != before.end(); ++gone) count(*gone, -1);
  for (; added != after.end(); ++added) count(*added, 1);
  if (next != nullptr && Refers(*next)) {
    catalog.referring_tables.Set(id, true);
  } else {
    catalog.referring_tables.Erase(id);
  }
}

}  // namespace

std::optional<size_t> Table::FindColumn(std::string_view column_name) const {
  const auto found = std::ranges::find(columns, column_name, &Column::name);
  return found == columns.end() ? std::nullopt : std::optional<size_t>(found - columns.begin());
}

std::optional<size_t> Table::FindColumn(ColumnId column_id) const {
  return PlaceOfColumn(columns, column_id);
}

const Key* Table::primary_key() const {
  const auto found = std::ranges::find(keys, Key::Kind::kPrimary, &Key::kind);
  return found == keys.end() ? nullptr : &*found;
}

std::vector<TabletId> Table::tablets() const {
  std::vector<TabletId> ids;
  for (const Partition& partition : partitions) {
    for (const TabletRange& range : partition.tablets) ids.push_back(range.tablet);
  }
  return ids;
}

std::string PartId::ToString() const {
  return fmt::format("{}-{}-{}", Raw(transaction.writer), transaction.sequence, ordinal);
}

void Tablet::List(Part part) {
  TotalOf(*this, part.content) += part.rows;
  bytes += part.bytes;
  batches += part.kind == PartKind::kBatch ? 1 : 0;
  inline_bytes += part.inline_bytes.size();
  const uint64_t first_row_id = part.first_row_id;
  parts.Set(first_row_id, std::make_shared<const Part>(std::move(part)));
}

void Tablet::Unlist(const Part& part) {
  TotalOf(*this, part.content) -= part.rows;
  bytes -= part.bytes;
  batches -= part.kind == PartKind::kBatch ? 1 : 0;
  inline_bytes -= part.inline_bytes.size();
  parts.Erase(part.first_row_id);
}

bool Writer::IsSettled(uint64_t sequence) const {
  return sequence < floor && std::ranges::find(held, sequence) == held.end();
}

bool Writer::MayCommit(uint64_t sequence) const {
  const Outcome* outcome = outcomes.Find(sequence);
  return !IsSettled(sequence) && (outcome == nullptr || outcome->may_retry);
}

Catalog Catalog::Initial() {
  const Object database{ObjectId{1}, ObjectKind::kDatabase, kRoot, std::string(kFirstDatabase)};
  const Object schema{ObjectId{2}, ObjectKind::kSchema, database.id, std::string(kDefaultSchema)};
  Catalog catalog{.next_id = 3, .access = Access::Initial()};
  for (const Object& object : {database, schema}) {
    catalog.objects.Set(object.id, object);
    catalog.names.Set({object.parent, object.name}, object.id);
  }
  return catalog;
}

const Object* Catalog::Find(ObjectId parent, std::string_view name) const {
  const ObjectId* id = names.Find({parent, std::string(name)});
  return id == nullptr ? nullptr : objects.Find(*id);
}

const Object* Catalog::FindEvenDropped(ObjectId id) const {
  const Dropped* gone = dropped.Find(id);
  return gone == nullptr ? objects.Find(id) : &gone->object;
}

const std::shared_ptr<const Table>& Catalog::TableOf(const Tablet& tablet) const {
  return tablet.is_frozen() ? past.tables.at({tablet.table, tablet.last_revision}).table
                            : tables.at(tablet.table);
}

const Table* Catalog::FindTable(ObjectId id) const {
  const auto* table = tables.Find(id);
  return table == nullptr ? nullptr : table->get();
}

const Tablet* Catalog::FindTablet(TabletId id) const {
  const auto* tablet = tablets.Find(id);
  return tablet == nullptr ? nullptr : tablet->get();
}

std::vector<const Object*> Catalog::Children(ObjectId parent) const {
  std::vector<const Object*> children;
  for (auto name = names.LowerBound({parent, ""});
       name != names.end() && name->first.first == parent; ++name) {
    children.push_back(&objects.at(name->second));
  }
  return children;
}

void Catalog::SetTable(std::shared_ptr<const Table> table) {
  const ObjectId id = table->id;
  Reindex(*this, id, table.get());
  tables.Set(id, std::move(table));
}

void Catalog::EraseTable(ObjectId id) {
  Reindex(*this, id, nullptr);
  tables.Erase(id);
}

uint64_t Catalog::CountRows(const Table& table) const {
  uint64_t rows = 0;
  for (const TabletId id : table.tablets()) rows += tablets.at(id)->live_rows();
  return rows;
}

}  // namespace colonnade::catalog
