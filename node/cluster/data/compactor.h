#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "base/async/signal.h"
#include "base/async/task.h"
#include "base/memory_account.h"
#include "base/result.h"
#include "base/runtime/runtime.h"
#include "catalog/catalog.h"
#include "node/cluster/control/consensus.h"
#include "node/cluster/data/committer.h"
#include "node/cluster/data/fetcher.h"
#include "node/cluster/data/pipeline.h"
#include "node/cluster/data/table_opener.h"
#include "tablet/new_part.h"
#include "tablet/store/compaction_plan.h"

namespace colonnade::node {

// Flushes batches, merges small segments and reclaims deleted rows, for the tablets whose first
// live replica is this node. The output is shipped like any part and swapped in by a commit, so
// replicas hold the same files, and if two nodes both think that they are first, one commit is
// simply rejected.
class Compactor {
 public:
  Compactor(Runtime runtime, Consensus& consensus, tablet::PartStore& store, Fetcher& fetcher,
            TableOpener& tables, Pipeline& pipeline, Committer& committer, MemoryAccount& memory);

  // Flushes, merges and reclaims all that the table had at the catalog's version, from any node.
  Task<Status> Optimize(const catalog::Catalog& catalog, ObjectId table, Patience patience);

  // Delays a writer while the tablet's flushes or merges are far behind, the longer the further,
  // but never refuses it. Otherwise it does not suspend.
  Task<> Throttle(TabletId tablet);
  // Counts a batch that is to travel in its commit record. False if too many await their flush, as
  // they are in every catalog image and, on a full disk, in the room that is kept for the log.
  bool AdmitInline(size_t bytes);

 private:
  struct Progress {
    // When the oldest batch, named by its first row id, was first seen to be the oldest.
    uint64_t oldest_batch = 0;
    Instant waiting_since = kNever;
    Instant rest_until{};
    Version nothing_to_merge_at = 0;
    // When to look for deleted rows next, and the tablet's version at the last look.
    Instant next_look{};
    Version looked_at = 0;
    Version nothing_to_reclaim_at = 0;
    bool was_last_job_a_look = false;
  };
  struct Job {
    enum class Kind : uint8_t { kMerge, kReclaim, kReclaimQuiet };

    Kind kind = Kind::kMerge;
    tablet::PartList inputs;  // A reclaim finds its own, and needs some of the marks.
    tablet::PartList marks;   // Those of these that delete any input row are inputs too.
  };

  Task<> Run();
  bool IsFirstLiveReplica(const catalog::Tablet& tablet) const;
  std::optional<Job> Plan(const catalog::Catalog& catalog, const catalog::Tablet& tablet,
                          Progress& progress);
  tablet::PartList PlanDueFlush(const catalog::Catalog& catalog, const catalog::Tablet& tablet,
                                Progress& progress);
  std::optional<Job> PlanLook(const catalog::Tablet& tablet, Progress& progress);
  Task<> RunInBackground(catalog::CatalogPtr catalog, TabletId id, Job job);
  Task<Status> Reclaim(const catalog::Catalog& catalog, const catalog::Tablet& tablet, Job job);
  // False once there is nothing left to do.
  Task<Result<bool>> OptimizeOnce(TabletId id, Version through, std::set<catalog::PartId>& spared,
                                  Patience patience);
  // False if it was a reclaim and none of the marks applied, so that nothing was done.
  Task<Result<bool>> Compact(const catalog::Catalog& catalog, const catalog::Tablet& tablet,
                             Job job, Patience patience);
  Task<Status> Replace(const catalog::Catalog& catalog, const catalog::Tablet& tablet,
                       const tablet::PartList& inputs, std::vector<tablet::NewPart> outputs,
                       Patience patience);

  Runtime runtime_;
  Consensus& consensus_;
  tablet::PartStore& store_;
  Fetcher& fetcher_;
  TableOpener& tables_;
  Pipeline& pipeline_;
  Committer& committer_;
  MemoryAccount& memory_;

  size_t tablets_with_batches_ = 0;  // Among this node's, in the latest round.
  uint64_t inline_bytes_ = 0;        // In the catalog at the latest round, and admitted since.
  std::map<TabletId, Progress> progress_;
  std::set<TabletId> running_;
  TaskScope tasks_;
};

}  // namespace colonnade::node
