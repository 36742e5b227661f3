#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/callback.h"
#include "base/runtime/runtime.h"
#include "node/cluster/control/identity.h"
#include "node/cluster/control/roster.h"
#include "node/cluster/control/state.h"

// The last resort, when most voters are gone for good: a new cluster from one stopped node's data
// directory. It has a new id, so the old members are strangers to it. Everything here blocks, and
// runs no job on the executor.
namespace colonnade::node::control {

// All that a directory knows, with the entries that it does not know to be committed.
struct Remains {
  Identity identity;
  State state;
  Roster roster;
  raft::Term term = 0;
  Version known_committed = 0;
  bool log_is_damaged = false;  // It once held later entries.
};

Result<Remains> ReadRemains(Runtime runtime);

// Rows that a table lists, and this node does not hold.
struct Gap {
  std::string table;
  uint64_t rows = 0;
  uint64_t of_rows = 0;
};

using HoldsPart = Callback<bool(TabletId, const catalog::Part&)>;

std::vector<Gap> FindGaps(const catalog::Catalog& catalog, const HoldsPart& holds);
// Takes those rows out of their tables, so that the rest can be read.
void CloseGaps(catalog::Catalog& catalog, const HoldsPart& holds);

// This node is its only voter. The members at the `kept` addresses stay, for the data that they
// hold, and return through PrepareToRejoin.
Result<Roster> NextRoster(const Remains& remains, const std::vector<std::string>& kept);

// If it is interrupted, it can be run again.
Status Refound(Runtime runtime, Remains remains, const Roster& roster);

// Makes a kept member forget its cluster and its catalog, but not its id or its table data.
Status PrepareToRejoin(Disk& disk);

}  // namespace colonnade::node::control
