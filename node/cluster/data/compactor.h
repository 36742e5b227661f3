#pragma once

#include <map>
#include <set>

#include "base/async/signal.h"
#include "base/async/task.h"
#include "base/result.h"
#include "base/runtime/runtime.h"
#include "catalog/catalog.h"
#include "node/cluster/control/consensus.h"
#include "node/cluster/data/committer.h"
#include "node/cluster/data/fetcher.h"
#include "node/cluster/data/pipeline.h"
#include "tablet/store/compaction_plan.h"

namespace colonnade::node {

// Flushes batches and merges small segments, for the tablets whose first live replica is this node.
// The output is shipped like any part and swapped in by a commit, so replicas hold the same files,
// and if two nodes both think that they are first, one commit is simply rejected.
class Compactor {
 public:
  Compactor(Runtime runtime, Consensus& consensus, tablet::PartStore& store, Fetcher& fetcher,
            Pipeline& pipeline, Committer& committer);

  // Flushes and merges all that the table had at the catalog's version, from any node.
  Task<Status> Optimize(const catalog::Catalog& catalog, ObjectId table, Patience patience);

  // Delays a writer while flushes of the tablet are far behind, but never refuses it.
  Task<> Throttle(TabletId tablet);

 private:
  struct Progress {
    // When the oldest batch, named by its first row id, was first seen to be the oldest.
    uint64_t oldest_batch = 0;
    Instant waiting_since = kNever;
    Instant rest_until{};
    Version nothing_to_merge_at = 0;
  };

  Task<> Run();
  bool IsFirstLiveReplica(const catalog::Tablet& tablet) const;
  tablet::PartList Plan(const catalog::Catalog& catalog, const catalog::Tablet& tablet,
                        Progress& progress);
  Task<> CompactInBackground(catalog::CatalogPtr catalog, TabletId id, tablet::PartList inputs);
  Task<Status> Compact(const catalog::Catalog& catalog, TabletId id, const tablet::PartList& inputs,
                       Patience patience);

  Runtime runtime_;
  Consensus& consensus_;
  tablet::PartStore& store_;
  Fetcher& fetcher_;
  Pipeline& pipeline_;
  Committer& committer_;

  std::map<TabletId, Progress> progress_;
  std::set<TabletId> running_;
  TaskScope tasks_;
};

}  // namespace colonnade::node
