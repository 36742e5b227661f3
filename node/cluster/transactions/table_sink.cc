#include "node/cluster/transactions/table_sink.h"

#include <algorithm>
#include <numeric>

#include "node/cluster/tables/automatic_partitions.h"

namespace colonnade::node {
namespace {

// A few segments: enough to keep the replicas' disks busy while the next is encoded.
constexpr size_t kWindowBytes = size_t{24} << 20;

// Encoding this much takes less time than handing it to another thread.
constexpr size_t kOnLoopBytes = size_t{16} << 10;

// Small writes gather in one tablet, where they flush together, and move on now and then. Where
// the replicas are only some of the nodes, each node has a tablet of its own.
uint64_t FirstTablet(const RequestContext& request, const Transaction& transaction,
                     const catalog::Table& table) {
  constexpr Version kVersionsInOneTablet = 4096;
  const catalog::Catalog& catalog = transaction.snapshot();
  const bool spread = catalog.members.size() > table.replicas;
  return catalog.version / kVersionsInOneTablet + (spread ? Raw(request.consensus.self()) : 0);
}

}  // namespace

TableSink::TableSink(RequestContext& request, Transaction& transaction,
                     std::shared_ptr<const catalog::Table> table, std::vector<ColumnId> hidden,
                     std::optional<uint64_t> first_tablet, Version marks_version)
    : request_(request),
      transaction_(transaction),
      table_(table->id),
      pairs_updates_(!hidden.empty()),
      writer_(
          table, first_tablet.value_or(FirstTablet(request, transaction, *table)),
          [this](tablet::NewPart part) { OnPart(std::move(part)); },
          OptionsFor(*table, std::move(hidden))),
      marks_(
          transaction.snapshot(), transaction.catalog(),
          [this](tablet::NewPart part) { OnPart(std::move(part)); }, marks_version),
      work_ended_(request.runtime.executor, request.runtime.clock) {}

tablet::WriteOptions TableSink::OptionsFor(const catalog::Table& table,
                                           std::vector<ColumnId> hidden) {
  tablet::WriteOptions options{.hidden_columns = std::move(hidden), .memory = &request_.memory};
  if (!table.partitioning.interval.empty())
    options.on_unplaced = [this](Batch rows, uint64_t order) {
      OnUnplaced(std::move(rows), order);
    };
  return options;
}

Status TableSink::Consume(Batch batch, uint64_t order) {
  if (const std::lock_guard lock(mutex_); failure_) return *failure_;
  if (*request_.options.cancelled) return request_.CheckNotStopped();
  if (consumed_bytes_ < kOnLoopBytes) consumed_bytes_ += batch.EstimateBytes();
  if (request_.workspace != nullptr) request_.workspace->rows_written += batch.rows;
  return writer_.Append(std::move(batch), order);
}

void TableSink::Mark(const Batch& addresses) {
  if (consumed_bytes_ < kOnLoopBytes) consumed_bytes_ += addresses.EstimateBytes();
  marks_.Append(addresses);
}

Status TableSink::Change(RowChanges changes, uint64_t order) {
  const size_t rows = changes.added.rows;
  if (changes.is_update()) {
    Vector numbers = Vector::Allocate(TypeId::kBigint, rows);
    auto* first = numbers.mutable_values<int64_t>();
    std::iota(first, first + rows, transaction_.NextChange(rows));
    changes.added.columns.push_back(numbers);
    changes.removed.columns.push_back(std::move(numbers));
  } else if (pairs_updates_ && rows > 0) {
    changes.added.columns.push_back(Vector::Constant(Value::Null(TypeId::kBigint), rows));
  }
  if (changes.removed.rows > 0) Mark(changes.removed);
  return rows == 0 ? Ok() : Consume(std::move(changes.added), order);
}

bool TableSink::IsFullLocked() const {
  return !failure_ && bytes_in_flight_ > std::min(kWindowBytes, request_.memory.LeastLimit() / 16);
}

bool TableSink::IsFull() const {
  const std::lock_guard lock(mutex_);
  return IsFullLocked();
}

void TableSink::WhenNotFull(Job resume) {
  if (const std::lock_guard lock(mutex_); IsFullLocked())
    return paused_producers_.Add(std::move(resume));
  resume();
}

void TableSink::OnPart(tablet::NewPart part) {
  const std::lock_guard lock(mutex_);
  ++work_in_flight_;
  bytes_in_flight_ += part.bytes.size();
  const Place place(part.content != catalog::PartContent::kMarks, parts_made_++);
  request_.runtime.executor.Post([this, place, part = std::move(part)]() mutable {
    tasks_.Spawn(Stage(place, std::move(part)));
  });
}

void TableSink::OnUnplaced(Batch rows, uint64_t order) {
  const std::lock_guard lock(mutex_);
  ++work_in_flight_;
  ++unplaced_batches_;
  bytes_in_flight_ += rows.EstimateBytes();
  request_.runtime.executor.Post([this, rows = std::move(rows), order]() mutable {
    tasks_.Spawn(PlaceRows(std::move(rows), order));
  });
}

Task<> TableSink::Stage(Place place, tablet::NewPart part) {
  const size_t bytes = part.bytes.size();
  EndWork(bytes, co_await StageNow(place, std::move(part)));
}

Task<Status> TableSink::StageNow(Place place, tablet::NewPart part) {
  const TabletId tablet = part.tablet;
  CO_TRY(co_await transaction_.PrepareToWrite(request_));
  catalog::Part staged =
      CO_TRY(co_await transaction_.Stage(request_, transaction_.NextPartId(), std::move(part)));
  staged_.emplace(place, std::pair(tablet, std::move(staged)));
  co_return Ok();
}

// One at a time, as most of those that wait need the same partition.
Task<> TableSink::PlaceRows(Batch rows, uint64_t order) {
  const size_t bytes = rows.EstimateBytes();
  while (is_placing_) co_await work_ended_.Wait();
  is_placing_ = true;
  const Status placed = co_await PlaceRowsNow(std::move(rows), order);
  is_placing_ = false;
  {
    const std::lock_guard lock(mutex_);
    --unplaced_batches_;
  }
  EndWork(bytes, placed);
}

Task<Status> TableSink::PlaceRowsNow(Batch rows, uint64_t order) {
  CO_TRY(co_await EnsurePartitions(request_, transaction_, table_, rows));
  writer_.AddPartitions(*transaction_.catalog().tables.at(table_));
  co_return co_await request_.Compute(false, [&] { return Consume(std::move(rows), order); });
}

void TableSink::EndWork(size_t bytes, const Status& outcome) {
  std::vector<Job> resumed;
  {
    const std::lock_guard lock(mutex_);
    --work_in_flight_;
    bytes_in_flight_ -= bytes;
    if (!outcome.ok() && !failure_) failure_ = outcome.error();
    if (!IsFullLocked()) resumed = paused_producers_.Take();
  }
  for (const Job& resume : resumed) resume();
  work_ended_.NotifyAll();
}

size_t TableSink::Read(const size_t& count) const {
  const std::lock_guard lock(mutex_);
  return count;
}

Task<> TableSink::Finish() {
  if (std::exchange(finished_, true)) co_return;
  while (Read(unplaced_batches_) > 0) co_await work_ended_.Wait();
  co_await request_.Compute(consumed_bytes_ < kOnLoopBytes, [this] {
    marks_.Finish();
    writer_.Finish();
  });
}

Task<Status> TableSink::Close(Status produced) {
  if (produced.ok()) co_await Finish();
  while (Read(work_in_flight_) > 0) co_await work_ended_.Wait();
  // No other thread is left, so the lock is not needed.
  CO_TRY(produced);
  if (failure_) co_return *failure_;
  for (const auto& [place, staged] : staged_) CO_TRY(transaction_.Add(staged.first, staged.second));
  co_return Ok();
}

}  // namespace colonnade::node
