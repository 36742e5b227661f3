#include "node/cluster/tables/row_copier.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "catalog/guards.h"
#include "catalog/history.h"
#include "node/cluster/query/run_query.h"
#include "node/cluster/transactions/key_checks.h"
#include "node/cluster/transactions/table_sink.h"
#include "sql/execute.h"
#include "tablet/scan/table_scan.h"

namespace colonnade::node {
namespace {

// An origin is a mark that no update's number has, the number of a tablet, and a row id.
constexpr int64_t kOriginMark = int64_t{1} << 62;
constexpr int kRowIdBits = 38;

// Calls `take` on a compute thread with each batch of these columns.
Task<Status> ScanColumns(RequestContext& request, tablet::TableSnapshot rows,
                         std::vector<ColumnId> columns, std::function<void(const Batch&)> take) {
  const auto snapshot = std::make_shared<const tablet::TableSnapshot>(std::move(rows));
  const auto scan = co_await request.Compute(
      false, [&] { return std::make_unique<tablet::TableScan>(snapshot, std::move(columns)); });
  for (size_t morsel = 0; morsel < scan->morsel_count(); ++morsel) {
    CO_TRY(request.CheckNotStopped());
    const Status read = co_await request.Compute(false, [&]() -> Status {
      const std::unique_ptr<tablet::MorselReader> reader = scan->Open(morsel);
      while (const std::optional<Batch> batch = TRY(reader->Next())) take(*batch);
      return Ok();
    });
    if (!read.ok()) co_return ExplainFailedRead(request, snapshot->parts, read.error());
  }
  co_return Ok();
}

}  // namespace

std::shared_ptr<const catalog::Table> TableAtPlace(const sql::TablePlace& place,
                                                   const catalog::Catalog& catalog) {
  catalog::Table table = *catalog.tables.at(catalog.Find(place.parent, place.name)->id);
  if (place.partition)
    std::erase_if(table.partitions,
                  [&](const auto& other) { return other.name != *place.partition; });
  table.partitioning.interval.clear();
  return std::make_shared<const catalog::Table>(std::move(table));
}

TabletFollower::TabletFollower(RequestContext& request, const Transaction& transaction,
                               std::shared_ptr<const catalog::Table> table)
    : request_(request), table_(std::move(table)), seen_through_(transaction.snapshot_version()) {
  const catalog::CatalogPtr latest = request.consensus.catalog();
  for (const TabletId id : table_->tablets()) {
    // A partition that was made for the transaction's rows is not in its snapshot.
    const catalog::Tablet* tablet = transaction.snapshot().FindTablet(id);
    if (tablet == nullptr) tablet = latest->FindTablet(id);
    if (tablet != nullptr && !tablet->is_frozen() && tablet->table == table_->id)
      tablets_.push_back(id);
  }
}

Task<Result<tablet::TableChanges>> TabletFollower::TakeChanges() {
  const catalog::CatalogPtr latest = request_.consensus.catalog();
  const Version after = std::exchange(seen_through_, latest->version);
  if (tablets_.empty()) co_return tablet::TableChanges();
  for (const TabletId id : tablets_) {
    const catalog::Tablet* tablet = latest->FindTablet(id);
    if (tablet == nullptr || tablet->is_frozen() || tablet->table != table_->id)
      co_return Conflict();
  }
  if (catalog::ChangedAt(*latest, table_->id) <= after) co_return tablet::TableChanges();
  if (!catalog::CheckReadable(*latest, table_->id, after).ok()) co_return Conflict();
  co_return co_await request_.data.tables.OpenChanges(*latest, {table_, tablets_}, after,
                                                      request_.patience);
}

// Turns the last three columns of the pass's rows into the hidden ones of their copies. The
// transaction's own rows have no version yet, so they go apart, to get that of its commit.
class RowCopier::Sink final : public sql::RowSink {
 public:
  Sink(const RowCopier& copier, Version own_after) : copier_(copier), own_after_(own_after) {
    if (copier.target_ == nullptr) return;
    std::vector<ColumnId> hidden;
    if (copier.pass_.keeps_versions) hidden.push_back(catalog::kVersionColumn);
    if (copier.stores_origins_) hidden.push_back(catalog::kChangeColumn);
    committed_.emplace(copier.request_, copier.transaction_, copier.target_, hidden);
    own_.emplace(copier.request_, copier.transaction_, copier.target_);
  }

  bool needs_order() const override { return false; }
  bool IsFull() const override { return committed_ && (committed_->IsFull() || own_->IsFull()); }
  void WhenNotFull(Job resume) override {
    if (!committed_) return resume();
    (own_->IsFull() ? own_ : committed_)->WhenNotFull(std::move(resume));
  }

  Status Consume(Batch batch, uint64_t order) override {
    if (!committed_) return Ok();
    const size_t width = copier_.target_->columns.size();
    const VectorView<int64_t> versions = batch.columns[width].view<int64_t>();
    std::vector<uint32_t> own;
    std::vector<uint32_t> others;
    for (uint32_t row = 0; row < batch.rows; ++row)
      (static_cast<Version>(versions[row]) > own_after_ ? own : others).push_back(row);
    if (!own.empty()) {
      Batch rows = batch.Gather(own);
      rows.columns.resize(width);
      TRY(own_->Consume(std::move(rows), order));
      if (others.empty()) return Ok();
      batch = batch.Gather(others);
    }
    const Vector origins = copier_.stores_origins_
                               ? Origins(batch.columns[width + 1], batch.columns[width + 2])
                               : Vector();
    batch.columns.resize(width + copier_.pass_.keeps_versions);
    if (copier_.stores_origins_) batch.columns.push_back(origins);
    return committed_->Consume(std::move(batch), order);
  }

  Task<Status> Close(Status produced) {
    if (!committed_) co_return produced;
    co_return co_await own_->Close(co_await committed_->Close(std::move(produced)));
  }

 private:
  Vector Origins(const Vector& tablets, const Vector& rows) const {
    Vector origins = Vector::Allocate(TypeId::kBigint, rows.size());
    const VectorView<int64_t> tablet = tablets.view<int64_t>();
    const VectorView<int64_t> id = rows.view<int64_t>();
    for (size_t row = 0; row < rows.size(); ++row)
      origins.mutable_values<int64_t>()[row] = copier_.OriginOf(tablet[row], id[row]);
    return origins;
  }

  const RowCopier& copier_;
  const Version own_after_;
  std::optional<TableSink> committed_;
  std::optional<TableSink> own_;
};

RowCopier::RowCopier(RequestContext& request, Transaction& transaction, const sql::Session& session,
                     const sql::RowPass& pass)
    : request_(request),
      transaction_(transaction),
      session_(session),
      pass_(pass),
      target_(pass.target ? TableAtPlace(*pass.target, transaction.catalog()) : nullptr),
      follower_(request, transaction, pass.source) {
  for (const TabletId id : pass.source->tablets())
    tablet_numbers_.emplace(id, tablet_numbers_.size());
  for (const TabletId id : follower_.tablets()) {
    const catalog::Tablet* tablet = request.consensus.catalog()->FindTablet(id);
    stores_origins_ |= tablet != nullptr && tablet->marks + tablet->past_rows > 0;
  }
}

int64_t RowCopier::OriginOf(int64_t tablet, int64_t row) const {
  CHECK(row >> kRowIdBits == 0);
  return kOriginMark | tablet_numbers_.at(static_cast<TabletId>(tablet)) << kRowIdBits | row;
}

Task<Status> RowCopier::CopySnapshot() {
  const catalog::CatalogPtr own = transaction_.Share();
  tablet::TableSnapshot rows =
      CO_TRY(co_await request_.data.tables.Open(*own, TableRead{pass_.source}, request_.patience));
  CO_TRY(co_await Copy(std::move(rows), transaction_.snapshot_version()));
  co_return Ok();
}

Task<Result<uint64_t>> RowCopier::CatchUp() {
  tablet::TableChanges changes = CO_TRY(co_await follower_.TakeChanges());
  const uint64_t deleted = CO_TRY(co_await Delete(std::move(changes.removed)));
  co_return deleted + CO_TRY(co_await Copy(std::move(changes.added), tablet::kLatestVersion));
}

Task<Result<uint64_t>> RowCopier::Copy(tablet::TableSnapshot rows, Version own_after) {
  if (rows.parts.empty()) co_return 0;
  Sink sink(*this, own_after);
  const Result<uint64_t> copied = co_await Execute(std::move(rows), sink);
  CO_TRY(co_await sink.Close(copied.ok() ? Ok() : copied.error()));
  co_return copied;
}

Task<Result<uint64_t>> RowCopier::Execute(tablet::TableSnapshot rows, sql::RowSink& sink) {
  const Runtime& runtime = request_.runtime;
  sql::QueryContext context{runtime.executor, runtime.clock, request_.memory, session_,
                            *request_.options.cancelled};
  context.workspace = request_.workspace;
  const tablet::TableSnapshot& read = context.tables[pass_.source->id] = std::move(rows);
  const Result<uint64_t> count = co_await ExecuteHere(pass_.rows, context, sink);
  if (count.ok()) co_return count;
  CO_TRY(request_.CheckNotStopped());
  co_return ExplainFailedRead(request_, read.parts, count.error());
}

Task<Result<uint64_t>> RowCopier::Delete(tablet::TableSnapshot removed) {
  if (target_ == nullptr || removed.parts.empty()) co_return 0;
  std::vector<int64_t> origins;
  const auto note = [&](const Batch& batch) {
    const VectorView<int64_t> tablets = batch.columns[0].view<int64_t>();
    const VectorView<int64_t> ids = batch.columns[1].view<int64_t>();
    for (size_t row = 0; row < batch.rows; ++row)
      origins.push_back(OriginOf(tablets[row], ids[row]));
  };
  CO_TRY(co_await ScanColumns(request_, std::move(removed),
                              {catalog::kTabletColumn, catalog::kRowIdColumn}, note));
  if (origins.empty()) co_return 0;
  if (!stores_origins_) co_return Conflict();
  co_await request_.Compute(false, [&] { std::ranges::sort(origins); });

  const catalog::CatalogPtr own = transaction_.Share();
  tablet::TableSnapshot copies =
      CO_TRY(co_await request_.data.tables.Open(*own, TableRead{target_}, request_.patience));
  // The marks belong to the past, like the rows, so that the swap itself changes nothing.
  TableSink sink(request_, transaction_, target_, {}, {},
                 pass_.keeps_versions ? follower_.seen_through() : 0);
  const auto mark = [&](const Batch& batch) {
    const VectorView<int64_t> from = batch.columns[2].view<int64_t>();
    std::vector<uint32_t> rows;
    for (uint32_t row = 0; row < batch.rows; ++row) {
      if (!from.is_null(row) && std::ranges::binary_search(origins, from[row])) rows.push_back(row);
    }
    if (!rows.empty())
      sink.Mark({{batch.columns[0].Gather(rows), batch.columns[1].Gather(rows)}, rows.size()});
  };
  const Status marked = co_await ScanColumns(
      request_, std::move(copies),
      {catalog::kTabletColumn, catalog::kRowIdColumn, catalog::kChangeColumn}, mark);
  CO_TRY(co_await sink.Close(marked));
  co_return origins.size();
}

}  // namespace colonnade::node
