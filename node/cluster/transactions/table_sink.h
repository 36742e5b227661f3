#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "base/async/signal.h"
#include "base/async/task.h"
#include "base/async/waiting_jobs.h"
#include "node/cluster/request_context.h"
#include "node/cluster/transactions/row_changes.h"
#include "node/cluster/transactions/transaction.h"
#include "sql/row_sink.h"
#include "tablet/marks/mark_writer.h"
#include "tablet/table_writer.h"

namespace colonnade::node {

// Makes rows and marks into parts of a table, and checks no key. Parts are replicated as they are
// made, a window of them at a time, while the producer goes on. If it gets marks, the transaction
// must add no other part to the table until it is closed.
class TableSink final : public sql::RowSink {
 public:
  // `hidden` columns follow the table's in each batch that is consumed: see tablet::WriteOptions.
  // `first_tablet` is as for TableWriter, and by default where small writes gather. `marks_version`
  // is as for MarkWriter.
  TableSink(RequestContext& request, Transaction& transaction,
            std::shared_ptr<const catalog::Table> table, std::vector<ColumnId> hidden = {},
            std::optional<uint64_t> first_tablet = {}, Version marks_version = 0);

  bool needs_order() const override { return false; }
  Status Consume(Batch batch, uint64_t order) override;
  bool IsFull() const override;
  void WhenNotFull(Job resume) override;
  // Deletes rows: see tablet::MarkWriter::Append. Like the next, it is safe from any thread.
  void Mark(const Batch& addresses);
  // `hidden` is only kChangeColumn, which this fills in, or none if there is no update.
  Status Change(RowChanges changes, uint64_t order);

  // Sends the last parts on their way, once the producer has ended well. Close does so too.
  Task<> Finish();
  // Must be awaited once the producer has ended, with how it ended. If all went well, the rows are
  // then durable and part of the transaction.
  Task<Status> Close(Status produced);

 private:
  // Marks come first, in the order in which they were made.
  using Place = std::pair<bool, uint64_t>;

  tablet::WriteOptions OptionsFor(const catalog::Table& table, std::vector<ColumnId> hidden);
  void OnPart(tablet::NewPart part);
  void OnUnplaced(Batch rows, uint64_t order);
  Task<> Stage(Place place, tablet::NewPart part);
  Task<Status> StageNow(Place place, tablet::NewPart part);
  Task<> PlaceRows(Batch rows, uint64_t order);
  Task<Status> PlaceRowsNow(Batch rows, uint64_t order);
  void EndWork(size_t bytes, const Status& outcome);
  bool IsFullLocked() const;
  size_t Read(const size_t& count) const;  // Under the lock.

  RequestContext& request_;
  Transaction& transaction_;
  const ObjectId table_;
  const bool pairs_updates_;
  tablet::TableWriter writer_;
  tablet::MarkWriter marks_;
  std::atomic<size_t> consumed_bytes_ = 0;

  mutable std::mutex mutex_;  // Guards the next six.
  uint64_t parts_made_ = 0;
  size_t work_in_flight_ = 0;  // Parts to stage, and rows that await a partition.
  size_t bytes_in_flight_ = 0;
  size_t unplaced_batches_ = 0;
  std::optional<Error> failure_;
  WaitingJobs paused_producers_;

  bool is_placing_ = false;
  bool finished_ = false;
  std::map<Place, std::pair<TabletId, catalog::Part>> staged_;
  Signal work_ended_;
  TaskScope tasks_;
};

}  // namespace colonnade::node
