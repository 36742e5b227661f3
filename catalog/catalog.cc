#include "catalog/catalog.h"

#include <fmt/core.h>

#include <algorithm>

namespace colonnade::catalog {
namespace {

uint64_t& TotalOf(Tablet& tablet, PartContent content) {
  if (content == PartContent::kRows) return tablet.rows;
  return content == PartContent::kMarks ? tablet.marks : tablet.past_rows;
}

}  // namespace

std::optional<size_t> Table::FindColumn(std::string_view column_name) const {
  const auto found = std::ranges::find(columns, column_name, &Column::name);
  return found == columns.end() ? std::nullopt : std::optional<size_t>(found - columns.begin());
}

std::optional<size_t> Table::FindColumn(ColumnId column_id) const {
  const auto found = std::ranges::find(columns, column_id, &Column::id);
  return found == columns.end() ? std::nullopt : std::optional<size_t>(found - columns.begin());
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

uint64_t Catalog::CountRows(const Table& table) const {
  uint64_t rows = 0;
  for (const TabletId id : table.tablets()) rows += tablets.at(id)->live_rows();
  return rows;
}

}  // namespace colonnade::catalog
