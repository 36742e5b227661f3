#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "base/ids.h"
#include "catalog/catalog.h"
#include "raft/types.h"

namespace colonnade::node::control {

namespace pb {
class Seat;
}

// A member as it describes itself.
struct Seat {
  NodeId id() const { return member.id; }
  friend bool operator==(const Seat& a, const Seat& b);

  catalog::Member member;
  uint32_t moves = 0;          // As in Identity.
  uint32_t feature_level = 0;  // The highest that its release supports.
};

pb::Seat ToProto(const Seat& seat);
Seat FromProto(const pb::Seat& proto);

// The members of the cluster: what a Raft configuration holds. The catalog's members and feature
// level are copied from it when its entry is applied.
struct Roster {
  static constexpr size_t kMaxMembers = 1000;
  static constexpr size_t kMaxRemembered = 1000;

  static Roster Of(const raft::Configuration& configuration);
  raft::ConfigurationPtr ToConfiguration() const;

  const Seat* Find(NodeId node) const;
  bool IsVoter(NodeId node) const;
  bool WasRemoved(NodeId node) const;

  // Adds a member that does not vote, or replaces its description.
  void Put(Seat seat);
  void Remove(NodeId node);

  std::vector<Seat> seats;
  std::vector<NodeId> voters;
  std::vector<NodeId> removed;  // The latest ones, which are refused if they return.
  uint32_t feature_level = 1;
  bool is_first = false;  // The one that the cluster was founded with.
};

}  // namespace colonnade::node::control
