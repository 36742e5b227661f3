#pragma once

#include <map>
#include <set>
#include <utility>

#include "base/async/task.h"
#include "base/runtime/runtime.h"
#include "catalog/catalog.h"
#include "node/cluster/control/consensus.h"
#include "node/cluster/data/fetcher.h"
#include "tablet/store/part_store.h"

namespace colonnade::node {

// Fills this node's replicas in the background, the most urgent first, within clone_concurrency and
// clone_bandwidth. Each part is durable as it arrives, so a clone resumes after any interruption.
class Restorer {
 public:
  Restorer(Runtime runtime, Consensus& consensus, tablet::PartStore& store, Fetcher& fetcher)
      : runtime_(runtime), consensus_(consensus), store_(store), fetcher_(fetcher) {}

  // Queues the tablet, unless it is queued, being filled, or resting after a failure.
  void Request(const catalog::Tablet& tablet);
  bool IsStuck(TabletId tablet) const { return failed_at_.contains(tablet); }
  void Forget(TabletId tablet) { failed_at_.erase(tablet); }

 private:
  size_t MostWorkers() const;
  Task<> Work();
  Task<Status> Fill(TabletId id);
  Task<> Pace(uint64_t bytes);

  Runtime runtime_;
  Consensus& consensus_;
  tablet::PartStore& store_;
  Fetcher& fetcher_;

  std::set<std::pair<catalog::MoveReason, TabletId>> queue_;
  std::set<TabletId> requested_;  // Queued or being filled.
  std::map<TabletId, Instant> failed_at_;
  size_t workers_ = 0;
  // What was fetched beyond clone_bandwidth. Kept in bytes, so that a new limit applies at once.
  double owed_bytes_ = 0;
  Instant paid_at_{};
  TaskScope tasks_;
};

}  // namespace colonnade::node
