#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "base/ids.h"
#include "base/runtime/clock.h"

namespace colonnade::tablet {

// What a replica lacks of its manifest.
struct Gap {
  friend bool operator==(const Gap&, const Gap&) = default;

  Version oldest = 0;  // Of the missing parts.
  bool stuck = false;  // The last try to fetch them failed.
};

// What a node tells the leader. It lists only the exceptions, so a healthy node's is a few bytes
// however many replicas it has, and a new leader knows everything after one from each.
struct NodeReport {
  friend bool operator==(const NodeReport&, const NodeReport&) = default;

  Version version = 0;  // Of the catalog that its replicas were compared with.
  uint64_t free_bytes = 0;
  std::map<TabletId, Gap> gaps;
};

struct NodeState {
  bool alive = false;
  Duration silent_for{};
  std::optional<NodeReport> report;
};

// The members as one node sees them. One that is absent counts as not alive.
using ClusterView = std::map<NodeId, NodeState>;

}  // namespace colonnade::tablet
