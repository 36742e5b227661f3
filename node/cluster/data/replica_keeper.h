#pragma once

#include <map>
#include <set>
#include <vector>

#include "base/async/task.h"
#include "base/runtime/runtime.h"
#include "catalog/catalog.h"
#include "node/cluster/control/consensus.h"
#include "node/cluster/data/fetcher.h"
#include "tablet/store/part_store.h"

namespace colonnade::node {

// Makes what this node holds match the manifests, in the background: it fetches the listed parts
// that its replicas lack, and drops the parts that the catalog says are dead.
class ReplicaKeeper {
 public:
  ReplicaKeeper(Runtime runtime, Consensus& consensus, tablet::PartStore& store, Fetcher& fetcher);

 private:
  // A tablet that is not yet as it should be.
  struct Untidy {
    // A part that has just been committed is usually still on its way, so it is left for one round.
    std::set<catalog::PartId> missing_before;
    std::map<catalog::PartId, Instant> unwanted_since;
  };

  Task<> Run();
  void NoticeChanges(const catalog::Catalog& catalog);
  Task<bool> Tidy(catalog::CatalogPtr catalog, TabletId id, Untidy& state);
  bool FetchMissing(const catalog::CatalogPtr& catalog, const catalog::Tablet& tablet,
                    Untidy& state);
  Task<> Restore(catalog::CatalogPtr catalog, TabletId id, std::vector<const catalog::Part*> parts);

  Runtime runtime_;
  Consensus& consensus_;
  tablet::PartStore& store_;
  Fetcher& fetcher_;

  catalog::CatalogPtr noticed_;
  std::map<TabletId, Untidy> untidy_;
  std::set<TabletId> restoring_;
  std::map<TabletId, Instant> failed_at_;
  TaskScope tasks_;
};

}  // namespace colonnade::node
