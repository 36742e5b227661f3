#include "node/cluster/transactions/row_writer.h"

#include <algorithm>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "catalog/guards.h"
#include "node/cluster/tables/automatic_partitions.h"
#include "node/cluster/transactions/column_groups.h"
#include "node/cluster/transactions/key_checks.h"
#include "node/cluster/transactions/table_sink.h"
#include "node/cluster/transactions/upsert_writer.h"

namespace colonnade::node {
namespace {

using Kind = sql::Write::Kind;

// Up to here a write is looked over as a whole, and left for its transaction to hold.
constexpr size_t kSmallBytes = size_t{64} << 10;

// Every write but ON CONFLICT. A large one streams into parts, and its keys are checked afterwards.
class PlainWriter final : public RowWriter {
 public:
  PlainWriter(WriteJob job, std::shared_ptr<const catalog::Table> table)
      : job_(std::move(job)),
        table_(std::move(table)),
        footprint_(job_.transaction.footprint(table_->id)),
        first_tablet_(job_.is_load ? std::optional(job_.request.runtime.random.Next())
                                   : std::nullopt) {}

  bool needs_order() const override { return job_.returning != nullptr; }

  Status Consume(Batch batch, uint64_t order) override {
    std::unique_lock lock(mutex_);
    RowChanges changes = TRY(Accept(std::move(batch)));
    if (changes.added.rows + changes.removed.rows == 0) return Ok();
    if (sink_) {
      footprint_.NoteWrite(job_.transaction.snapshot(), *table_, changes);
      lock.unlock();
      return sink_->Change(std::move(changes), order);
    }
    small_bytes_ += changes.added.EstimateBytes() + changes.removed.EstimateBytes();
    small_.emplace_back(order, std::move(changes));
    return small_bytes_ > kSmallBytes ? BeginStreaming() : Ok();
  }

  bool IsFull() const override {
    const std::lock_guard lock(mutex_);
    return sink_ && sink_->IsFull();
  }

  void WhenNotFull(Job resume) override {
    IsFull() ? sink_->WhenNotFull(std::move(resume)) : resume();
  }

  Task<Result<uint64_t>> Close(Status produced) override {
    const Keys keys = job_.write.kind == Kind::kInsert ? AllKeys(*table_)
                                                       : KeysWith(*table_, job_.write.assigned);
    if (sink_) {
      if (produced.ok()) co_await sink_->Finish();
      const Version before = job_.transaction.catalog().version;
      CO_TRY(co_await sink_->Close(std::move(produced)));
      CO_TRY(co_await FollowInColumnGroups(job_.request, job_.transaction, table_->id, before));
      CO_TRY(co_await CheckKeysAddedAfter(job_.request, job_.transaction, *table_, keys, before));
    } else {
      CO_TRY(produced);
      if (!small_.empty()) CO_TRY(co_await WriteSmall(keys));
    }
    co_return rows_;
  }

 private:
  // Drops the rows that the statement has changed already, and passes on what the rest return.
  Result<RowChanges> Accept(Batch batch) {
    const Kind kind = job_.write.kind;
    const size_t width =
        kind == Kind::kInsert || kind == Kind::kUpdate ? table_->columns.size() : 0;
    const size_t address_width = kind == Kind::kInsert ? 0 : 2;
    if (kind == Kind::kUpdate || kind == Kind::kDelete) {
      const std::vector<uint32_t> fresh = TRY(job_.changed->Add(ColumnsOf(batch, width, 2)));
      if (fresh.size() < batch.rows) batch = batch.Gather(fresh);
    }
    RowChanges changes;
    if (batch.rows == 0) return changes;
    rows_ += batch.rows;
    if (job_.returning != nullptr)
      TRY(job_.returning->Consume(ColumnsOf(batch, width + address_width), 0));
    if (kind == Kind::kLock) {
      footprint_.NoteLock(job_.transaction.snapshot(), batch);
      return changes;
    }
    if (kind != Kind::kInsert) changes.removed = ColumnsOf(batch, width, 2);
    if (kind == Kind::kDelete) return changes;
    batch.columns.resize(width);
    changes.added = std::move(batch);
    return changes;
  }

  Status BeginStreaming() {
    std::vector<ColumnId> hidden;
    if (job_.write.kind == Kind::kUpdate) hidden.push_back(catalog::kChangeColumn);
    sink_.emplace(job_.request, job_.transaction, table_, std::move(hidden), first_tablet_);
    for (auto& [order, changes] : std::exchange(small_, {})) {
      footprint_.NoteWrite(job_.transaction.snapshot(), *table_, changes);
      TRY(sink_->Change(std::move(changes), order));
    }
    return Ok();
  }

  RowChanges TakeSmall() {
    if (small_.size() == 1) return std::move(small_[0].second);
    std::ranges::stable_sort(small_, {}, [](const auto& piece) { return piece.first; });
    std::vector<Batch> added, removed;
    for (auto& [order, changes] : small_) {
      added.push_back(std::move(changes.added));
      removed.push_back(std::move(changes.removed));
    }
    return {Concatenate(added), Concatenate(removed)};
  }

  Task<Status> WriteSmall(const Keys& keys) {
    RowChanges changes = TakeSmall();
    Transaction& transaction = job_.transaction;
    CO_TRY(co_await EnsurePartitions(job_.request, transaction, table_->id, changes.added));
    CO_TRY(CheckKeysAmong(*table_, keys, changes.added));
    const bool leaves_keys =
        job_.on_old_catalog && !keys.empty() && Transaction::WouldHold(changes);
    if (!leaves_keys) {
      CO_TRY(co_await CheckKeysAreFree(job_.request, transaction, *table_, keys, changes.added,
                                       changes.removed));
    }
    CO_TRY(co_await transaction.Write(job_.request, table_->id, std::move(changes)));
    if (leaves_keys) transaction.LeaveKeysUnchecked(table_->id);
    co_return Ok();
  }

  const WriteJob job_;
  const std::shared_ptr<const catalog::Table> table_;
  Footprint& footprint_;
  const std::optional<uint64_t> first_tablet_;

  mutable std::mutex mutex_;  // Guards the rest, the footprint and the job's sink and set.
  uint64_t rows_ = 0;
  std::vector<std::pair<uint64_t, RowChanges>> small_;
  size_t small_bytes_ = 0;
  std::optional<TableSink> sink_;
};

// Whether the transaction has copied the table, with commits that its snapshot does not show. To
// change those rows could lose an update.
bool HasRowsAfterSnapshot(const WriteJob& job, const catalog::Table& table) {
  const catalog::Catalog& snapshot = job.transaction.snapshot();
  const catalog::Table* then = snapshot.FindTable(table.id);
  return then != nullptr && then->since != table.since &&
         catalog::ChangedAt(*job.request.consensus.catalog(), table.id) > snapshot.version &&
         (then->tablets() != table.tablets() || then->column_groups != table.column_groups);
}

}  // namespace

Result<std::unique_ptr<RowWriter>> RowWriter::Make(WriteJob job) {
  std::shared_ptr<const catalog::Table> table =
      job.transaction.catalog().tables.at(job.write.table);
  if (table->read_only && job.write.kind != Kind::kLock)
    return Error(sqlstate::kReadOnlyTransaction, "table \"{}\" is read-only", table->name);
  if ((job.write.kind != Kind::kInsert || job.write.on_conflict) &&
      HasRowsAfterSnapshot(job, *table))
    return Conflict();
  if (job.is_load) job.transaction.NoteLoad(table->id);
  if (job.write.on_conflict && !job.write.on_conflict->arbiters.empty())
    return MakeUpsertWriter(std::move(job), std::move(table));
  return std::make_unique<PlainWriter>(std::move(job), std::move(table));
}

}  // namespace colonnade::node
