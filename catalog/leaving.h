#pragma once

#include <limits>

#include "catalog/catalog.h"

// A drained node is taken out of Raft's configuration, which no edit can veto. So the catalog first
// records that it is leaving. From then on it cannot be called back, and no copy on it counts.
namespace colonnade::catalog {

// Stands in Catalog::draining for the version.
inline constexpr Version kLeaving = std::numeric_limits<Version>::max();

inline bool IsLeaving(const Catalog& catalog, NodeId node) {
  const Version* since = catalog.draining.Find(node);
  return since != nullptr && *since == kLeaving;
}

}  // namespace colonnade::catalog
