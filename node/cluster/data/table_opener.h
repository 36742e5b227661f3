#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "base/async/signal.h"
#include "base/async/task.h"
#include "base/result.h"
#include "base/runtime/runtime.h"
#include "catalog/catalog.h"
#include "node/cluster/control/consensus.h"
#include "node/cluster/data/fetcher.h"
#include "node/cluster/data/patience.h"
#include "tablet/history/versions.h"
#include "tablet/marks/tablet_view.h"
#include "tablet/table_snapshot.h"

namespace colonnade::node {

// Parts that an overlay lists and that are on no replica yet (tablet::OpenInMemory).
using HeldParts = std::map<catalog::PartId, tablet::OpenPart>;

struct TableRead {
  std::shared_ptr<const catalog::Table> table;   // For a past version, catalog::TableAt.
  std::optional<std::vector<TabletId>> tablets;  // All of the table's, if absent.
  Version as_of = 0;                             // Zero for the catalog's own version.
  const HeldParts* held = nullptr;
};

// Makes snapshots from manifests. It remembers each tablet's open parts and applied marks, so an
// opening costs about as much as the tablet has changed since the last. A catalog may be an
// overlay, whose own parts have versions above its snapshot's. Its errors are the Fetcher's.
class TableOpener {
 public:
  TableOpener(Runtime runtime, Consensus& consensus, tablet::PartStore& store, Fetcher& fetcher);

  Task<Result<tablet::TableSnapshot>> Open(const catalog::Catalog& catalog, ObjectId table,
                                           Patience patience);
  // Also kSnapshotTooOld.
  Task<Result<tablet::TableSnapshot>> Open(const catalog::Catalog& catalog, TableRead read,
                                           Patience patience);

  // What commits after the version did to the tablets. `added` needs no history, but `removed` is
  // whole only if catalog::CheckReadable allows `after`. It does not use `as_of`.
  Task<Result<tablet::TableChanges>> OpenChanges(const catalog::Catalog& catalog, TableRead read,
                                                 Version after, Patience patience);
  // The parts of any content that tell of those commits, with nothing skipped.
  Task<Result<std::vector<tablet::OpenPart>>> OpenPartsAfter(const catalog::Catalog& catalog,
                                                             TableRead read, Version after,
                                                             Patience patience);

  // Like Open, from manifests that need not be in this node's catalog.
  Task<Result<tablet::TableSnapshot>> OpenTablets(std::shared_ptr<const catalog::Table> table,
                                                  std::span<const catalog::Tablet* const> manifests,
                                                  Version as_of, Patience patience,
                                                  const HeldParts* held = nullptr);
  Task<Result<tablet::TabletViewPtr>> OpenTablet(const catalog::Tablet& manifest, Patience patience,
                                                 const HeldParts* held = nullptr);

 private:
  // A file that is found damaged is fetched again, so an opening is worth repeating.
  static constexpr int kMostOpenings = 3;

  Task<Result<std::vector<tablet::OpenPart>>> OpenParts(const catalog::Tablet& manifest,
                                                        std::vector<const catalog::Part*> parts,
                                                        const HeldParts* held, Patience patience);
  tablet::TabletViewPtr Remember(TabletId id, tablet::TabletViewPtr view);
  Task<> ReleaseParts();

  Runtime runtime_;
  Consensus& consensus_;
  tablet::PartStore& store_;
  Fetcher& fetcher_;

  std::map<TabletId, tablet::RecentViews> recent_;
  bool is_releasing_ = false;
  std::set<TabletId> resolving_;  // Their marks are being applied on another thread.
  Signal resolved_;
  TaskScope tasks_;
};

// For a read that failed on a file which the store now knows to be damaged.
inline Error DamagedCopyError(const Error& cause) {
  return Error(sqlstate::kSerializationFailure, "{}", cause.message())
      .WithHint("the file is being fetched from another replica; send the request again");
}

}  // namespace colonnade::node
