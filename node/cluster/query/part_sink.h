#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "base/async/signal.h"
#include "base/async/task.h"
#include "base/async/waiting_jobs.h"
#include "catalog/catalog.h"
#include "node/cluster/services.h"
#include "sql/row_sink.h"
#include "tablet/table_writer.h"

namespace colonnade::node {

// Each node that writes gets this many of the transaction's part ids.
inline constexpr uint32_t kPartsOfOneWriter = 1 << 16;

using StagedParts = std::vector<std::pair<TabletId, catalog::Part>>;

// Or else its rows need the coordinator, for a key, a column group or a new partition.
inline bool TakesRowsOnAnyNode(const catalog::Table& table) {
  return table.keys.empty() && table.column_groups.empty() && table.partitioning.interval.empty();
}

// Stages one node's share of a distributed write on the table's replicas, under ids of the
// coordinator's transaction. That commits them, or they are dropped when it ends.
class PartSink final : public sql::RowSink {
 public:
  PartSink(Services& services, MemoryAccount& memory, catalog::Catalog catalog, ObjectId table,
           catalog::PartId first_id, uint64_t first_tablet);

  bool needs_order() const override { return false; }
  Status Consume(Batch batch, uint64_t order) override;
  bool IsFull() const override;
  void WhenNotFull(Job resume) override;

  // Must be awaited once no more rows can come. Unless `is_complete`, the result is of no use.
  Task<Result<StagedParts>> Close(bool is_complete);

 private:
  void OnPart(tablet::NewPart part);
  Task<> Stage(tablet::NewPart part);
  size_t bytes_in_flight() const;

  Services& services_;
  const size_t window_bytes_;
  const catalog::Catalog catalog_;
  catalog::PartId next_id_;
  uint32_t ids_left_ = kPartsOfOneWriter;
  tablet::TableWriter writer_;
  StagedParts staged_;

  mutable std::mutex mutex_;  // Guards the next three.
  size_t bytes_in_flight_ = 0;
  Status status_;
  WaitingJobs waiting_;

  Signal landed_;
  TaskScope tasks_;
};

}  // namespace colonnade::node
