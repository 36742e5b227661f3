#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/ids.h"

namespace colonnade::node {

enum class Role : uint8_t { kFollower, kCandidate, kLeader, kObserver };

constexpr std::string_view NameOf(Role role) {
  constexpr std::string_view kNames[] = {"follower", "candidate", "leader", "observer"};
  return kNames[static_cast<size_t>(role)];
}

// One node's view of itself. Ids are shown to people as 16 hexadecimal digits.
struct NodeStatus {
  NodeId id{};
  ClusterId cluster{};  // Zero until the cluster is founded or joined.
  std::string address;
  Role role = Role::kFollower;
  NodeId leader{};  // Zero if none is known.
  std::string leader_address;
  uint64_t term = 0;
  Version version = 0;
};

}  // namespace colonnade::node
