#pragma once

#include <cstdint>

#include "base/async/task.h"
#include "base/runtime/runtime.h"
#include "catalog/catalog.h"
#include "node/cluster/control/consensus.h"
#include "node/cluster/data/committer.h"
#include "tablet/store/part_store.h"

namespace colonnade::node {

// Reads this node's segments at an even pace, each once in scrub_interval, so that damage to data
// that nobody queries is found while other copies are good. It also records as events the damage
// that anything on this node has found.
class Scrubber {
 public:
  Scrubber(Runtime runtime, Consensus& consensus, tablet::PartStore& store, Committer& committer);

 private:
  Task<> Scrub();
  Task<> ReportDamage();
  // The first segment of this node at or after the cursor, which it moves there. Null at the end.
  const catalog::Part* Seek(const catalog::Catalog& catalog);

  Runtime runtime_;
  Consensus& consensus_;
  tablet::PartStore& store_;
  Committer& committer_;
  TabletId tablet_{};
  uint64_t first_row_id_ = 0;
  TaskScope tasks_;
};

}  // namespace colonnade::node
