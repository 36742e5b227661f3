#pragma once

#include <algorithm>
#include <map>

#include "base/ids.h"
#include "base/runtime/clock.h"

namespace colonnade::node {

// The nodes that have lately lost a race against other replicas, and the budget for such races.
// Event loop only.
class SlowNodes {
 public:
  explicit SlowNodes(const Clock& clock) : clock_(clock) {}

  // For each query that could be raced.
  void EarnShareOfRace() { races_left_ = std::min(kMostRacesSaved, races_left_ + kRacesPerQuery); }
  // A race against a node that has just lost one is free.
  bool SpendRace(NodeId laggard) {
    if (Contains(laggard)) return true;
    if (races_left_ < 1) return false;
    --races_left_;
    return true;
  }

  void Add(NodeId node) { slow_until_[node] = clock_.Now() + kRememberedFor; }
  bool Contains(NodeId node) const {
    const auto found = slow_until_.find(node);
    return found != slow_until_.end() && clock_.Now() < found->second;
  }

 private:
  static constexpr double kRacesPerQuery = 0.1;
  static constexpr double kMostRacesSaved = 16;
  // Longer than a frozen node takes to count as dead.
  static constexpr Duration kRememberedFor = 5s;

  const Clock& clock_;
  double races_left_ = kMostRacesSaved;
  std::map<NodeId, Instant> slow_until_;
};

}  // namespace colonnade::node
