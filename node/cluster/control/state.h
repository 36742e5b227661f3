#pragma once

#include "base/result.h"
#include "catalog/catalog.h"
#include "raft/types.h"

namespace colonnade::node::control {

// The replicated state machine, as of one log entry. A copy is cheap, and any thread may read it.
struct State {
  Version version() const { return catalog.version; }
  // The next entry, which is committed.
  void Apply(const raft::Entry& entry);
  // Fails if the cluster has gone on to a feature level beyond this release.
  Status CheckSupported() const;

  raft::Snapshot snapshot;
  catalog::Catalog catalog = catalog::Catalog::Initial();
};

}  // namespace colonnade::node::control
