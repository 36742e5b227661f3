#include "node/cluster/transactions/column_groups.h"

#include <algorithm>
#include <memory>
#include <unordered_map>
#include <utility>
#include <vector>

#include "base/vector/hash.h"
#include "node/cluster/transactions/key_checks.h"
#include "node/cluster/transactions/scan_into.h"
#include "node/cluster/transactions/seen_rows.h"
#include "node/cluster/transactions/table_sink.h"
#include "tablet/scan/table_scan.h"

namespace colonnade::node {
namespace {

// The group is searched once for each this many bytes of deleted rows.
constexpr size_t kSearchBytes = size_t{32} << 20;
constexpr size_t kSearchBytesPerRow = 48;
// Up to here the search skips what the rows' values rule out.
constexpr size_t kFilteredRows = 1024;

std::vector<ColumnId> ColumnIdsOf(const catalog::Table& table) {
  std::vector<ColumnId> ids;
  for (const catalog::Column& column : table.columns) ids.push_back(column.id);
  return ids;
}

std::vector<uint64_t> RowHashes(const Batch& rows) {
  std::vector<uint64_t> hashes(rows.rows);
  HashColumns(rows.columns, rows.rows, hashes.data());
  return hashes;
}

// Deletes one copy in a group for each deleted row of its table. Queries cannot tell equal copies
// apart, so any of them will do. Two transactions may then pick the same, which is a conflict.
class CopyRemover {
 public:
  CopyRemover(RequestContext& request, Transaction& transaction, tablet::TableSnapshot copies,
              TableSink& sink)
      : request_(request),
        snapshot_(transaction.snapshot()),
        copies_(std::make_shared<const tablet::TableSnapshot>(std::move(copies))),
        footprint_(transaction.footprint(copies_->table->id)),
        sink_(sink),
        marked_(request.memory) {}

  Status RemoveAll(tablet::TableSnapshot deleted) {
    const tablet::TableScan scan(std::make_shared<const tablet::TableSnapshot>(std::move(deleted)),
                                 ColumnIdsOf(*copies_->table));
    const size_t most_bytes = std::min(kSearchBytes, request_.memory.LeastLimit() / 8);
    MemoryAccount memory(MemoryAccount::kUnlimited, &request_.memory);
    std::vector<Batch> pieces;
    for (size_t morsel = 0; morsel < scan.morsel_count(); ++morsel) {
      const std::unique_ptr<tablet::MorselReader> reader = scan.Open(morsel);
      while (std::optional<Batch> batch = TRY(reader->Next())) {
        TRY(memory.Reserve(batch->EstimateBytes() + batch->rows * kSearchBytesPerRow));
        pieces.push_back(std::move(*batch));
        if (memory.used() < most_bytes) continue;
        TRY(Remove(Concatenate(std::exchange(pieces, {}))));
        memory.Release(memory.used());
      }
    }
    return pieces.empty() ? Ok() : Remove(Concatenate(pieces));
  }

 private:
  using Wanted = std::unordered_multimap<uint64_t, uint32_t>;  // Rows, by their hash.

  std::vector<tablet::ColumnFilter> FiltersFor(const Batch& rows) const {
    std::vector<tablet::ColumnFilter> filters;
    const catalog::Table& group = *copies_->table;
    for (size_t column = 0; rows.rows <= kFilteredRows && column < group.columns.size(); ++column) {
      const ColumnId id = group.columns[column].id;
      if (column > 0 && std::ranges::count(group.sort_key, id) == 0) continue;
      std::vector<Value> values;
      for (size_t row = 0; row < rows.rows; ++row) values.push_back(rows.columns[column].Get(row));
      if (std::ranges::none_of(values, &Value::is_null))
        filters.push_back(tablet::ColumnFilter::In(id, std::move(values)));
    }
    return filters;
  }

  Status Remove(const Batch& rows) {
    Wanted wanted;
    const std::vector<uint64_t> hashes = RowHashes(rows);
    for (uint32_t row = 0; row < rows.rows; ++row) wanted.emplace(hashes[row], row);
    std::vector<ColumnId> columns = ColumnIdsOf(*copies_->table);
    columns.insert(columns.begin(), {catalog::kTabletColumn, catalog::kRowIdColumn});
    const tablet::TableScan scan(copies_, std::move(columns), FiltersFor(rows));
    for (size_t morsel = 0; morsel < scan.morsel_count() && !wanted.empty(); ++morsel) {
      if (*request_.options.cancelled) return request_.CheckNotStopped();
      const std::unique_ptr<tablet::MorselReader> reader = scan.Open(morsel);
      while (const std::optional<Batch> batch = TRY(reader->Next()))
        TRY(Match(rows, *batch, wanted));
    }
    if (wanted.empty()) return Ok();
    return Error(sqlstate::kDataCorrupted, "column group \"{}\" lacks rows of its table",
                 copies_->table->name)
        .WithHint("drop it and create it again");
  }

  Status Match(const Batch& rows, const Batch& addressed, Wanted& wanted) {
    const Batch copies = ColumnsOf(addressed, 2);
    const std::vector<uint64_t> hashes = RowHashes(copies);
    std::vector<uint32_t> chosen;
    for (uint32_t copy = 0; copy < copies.rows; ++copy) {
      const auto [first, end] = wanted.equal_range(hashes[copy]);
      const auto same = std::find_if(first, end, [&](const auto& candidate) {
        return std::ranges::equal(rows.columns, copies.columns,
                                  [&](const Vector& a, const Vector& b) {
                                    const Value x = a.Get(candidate.second), y = b.Get(copy);
                                    return x.is_null() == y.is_null() && x.bytes() == y.bytes();
                                  });
      });
      if (same == end || !TRY(marked_.Add(RowAddress::At(addressed, copy)))) continue;
      wanted.erase(same);
      chosen.push_back(copy);
    }
    if (chosen.empty()) return Ok();
    const RowChanges changes{.removed = ColumnsOf(addressed, 0, 2).Gather(chosen)};
    footprint_.NoteWrite(snapshot_, *copies_->table, changes);
    sink_.Mark(changes.removed);
    return Ok();
  }

  RequestContext& request_;
  const catalog::Catalog& snapshot_;
  const std::shared_ptr<const tablet::TableSnapshot> copies_;
  Footprint& footprint_;
  TableSink& sink_;
  SeenRows marked_;
};

Task<Status> WriteCopies(RequestContext& request, Transaction& transaction,
                         const catalog::Table& group, const tablet::TableChanges& changes,
                         TableSink& sink) {
  if (!changes.removed.parts.empty()) {
    const tablet::TableSnapshot copies = CO_TRY(
        co_await request.data.tables.Open(transaction.catalog(), group.id, request.patience));
    CopyRemover remover(request, transaction, copies, sink);
    const Status removed =
        co_await request.Compute(false, [&] { return remover.RemoveAll(changes.removed); });
    if (!removed.ok()) {
      co_return ExplainFailedRead(request, changes.removed.parts,
                                  ExplainFailedRead(request, copies.parts, removed.error()));
    }
  }
  co_return co_await ScanInto(request, changes.added, sink, ColumnIdsOf(group));
}

}  // namespace

Task<Status> FollowInColumnGroups(RequestContext& request, Transaction& transaction, ObjectId id,
                                  Version after) {
  const std::shared_ptr<const catalog::Table> table = transaction.catalog().tables.at(id);
  if (table->column_groups.empty()) co_return Ok();
  const tablet::TableChanges changes = CO_TRY(co_await request.data.tables.OpenChanges(
      transaction.catalog(), {table}, after, request.patience));
  for (const ObjectId group_id : table->column_groups) {
    const std::shared_ptr<const catalog::Table> group = transaction.catalog().tables.at(group_id);
    TableSink sink(request, transaction, group);
    CO_TRY(co_await sink.Close(co_await WriteCopies(request, transaction, *group, changes, sink)));
  }
  co_return Ok();
}

}  // namespace colonnade::node
