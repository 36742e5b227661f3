#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "base/async/signal.h"
#include "base/async/task.h"
#include "node/cluster/requests/request_context.h"
#include "node/cluster/requests/transaction.h"
#include "sql/row_sink.h"
#include "tablet/table_writer.h"

namespace colonnade::node {

// Writes the rows of one statement or load into a table. Parts are replicated as they are made, a
// window of them at a time, while the producer goes on.
class TableSink final : public sql::RowSink {
 public:
  // The transaction is prepared to write. `first_tablet` is as for TableWriter.
  TableSink(RequestContext& request, Transaction& transaction, ObjectId table,
            uint64_t first_tablet);

  bool needs_order() const override { return false; }
  Status Consume(Batch batch, uint64_t order) override;
  bool IsFull() const override;
  void WhenNotFull(Job resume) override;

  // Must be awaited once the producer has ended, with how it ended. If all went well, the rows are
  // then durable and part of the transaction.
  Task<Status> Close(Status produced);

 private:
  void OnPart(tablet::NewPart part);
  Task<> Stage(tablet::NewPart part);
  bool IsFullLocked() const;

  RequestContext& request_;
  Transaction& transaction_;
  tablet::TableWriter writer_;
  std::atomic<size_t> consumed_bytes_ = 0;

  mutable std::mutex mutex_;  // Guards the next four.
  size_t parts_in_flight_ = 0;
  size_t bytes_in_flight_ = 0;
  std::optional<Error> failure_;
  std::vector<Job> paused_producers_;

  std::map<catalog::PartId, std::pair<TabletId, catalog::Part>> staged_;
  Signal part_landed_;
  TaskScope tasks_;
};

}  // namespace colonnade::node
