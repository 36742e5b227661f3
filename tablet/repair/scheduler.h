#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "catalog/catalog.h"
#include "catalog/edit.pb.h"
#include "tablet/repair/cluster_view.h"

namespace colonnade::tablet {

// The leader's next step for the tablets. All that it depends on is in the catalog and the nodes'
// reports, so a new leader carries on where the last one stopped.
struct Schedule {
  std::vector<catalog::pb::Change> changes;  // Moves to finish, and then moves to begin.
  std::vector<NodeId> drained;               // Decommissioned nodes that hold nothing any more.
  size_t degraded_tablets = 0;
  bool at_rest = false;  // Nothing is under way or waiting.
};

// Repairs come first, the most endangered tablets before others, then drains, then placement, and
// then, within its daily window, balance. `wall_micros` only places that window.
Schedule MakeSchedule(const catalog::Catalog& catalog, const ClusterView& view,
                      int64_t wall_micros);

}  // namespace colonnade::tablet
