#pragma once

#include <map>
#include <optional>
#include <set>

#include "base/async/task.h"
#include "base/runtime/runtime.h"
#include "catalog/catalog.h"
#include "node/cluster/control/consensus.h"
#include "node/cluster/data/restorer.h"
#include "node/cluster/data/snapshot_holds.h"
#include "tablet/repair/cluster_view.h"
#include "tablet/store/part_store.h"

namespace colonnade::node {

// Makes what this node holds match the catalog, in the background: it has the listed parts that its
// replicas lack fetched, drops the parts that are dead or no longer its own, and tells the leader
// what is still missing. No message orders a drop: only the node's own catalog does.
class ReplicaKeeper {
 public:
  ReplicaKeeper(Runtime runtime, Consensus& consensus, tablet::PartStore& store, Restorer& restorer,
                const SnapshotHolds& holds);

 private:
  // A tablet that is not yet as it should be.
  struct Untidy {
    // A part that has just been committed is usually still on its way, so it is left for one round.
    std::set<catalog::PartId> missing;
    std::map<catalog::PartId, Instant> unwanted_since;
  };

  Task<> Run();
  void NoticeChanges(const catalog::Catalog& catalog);
  std::optional<tablet::Gap> FindGap(const catalog::Tablet& tablet, Untidy& state);
  // Returns whether anything is left that may have to be dropped later.
  bool DropUnwanted(const catalog::Catalog& catalog, TabletId id, Untidy& state);
  void Report(tablet::NodeReport report);

  Runtime runtime_;
  Consensus& consensus_;
  tablet::PartStore& store_;
  Restorer& restorer_;
  const SnapshotHolds& holds_;

  catalog::CatalogPtr noticed_;
  std::map<TabletId, Untidy> untidy_;

  bool saw_move_ = false;  // The leader is waiting to hear about it.
  std::map<TabletId, tablet::Gap> reported_gaps_;
  NodeId reported_to_{};
  Instant report_at_{};
  TaskScope tasks_;
};

}  // namespace colonnade::node
