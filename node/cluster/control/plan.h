#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "node/cluster/control/roster.h"

// Who should vote. These are pure functions, from a roster to the next.
namespace colonnade::node::control {

inline constexpr size_t kMaxVoters = 5;

// A member as the leader sees it, from worst to best.
enum class Health : uint8_t {
  kDead,  // Silent for replace_dead_after.
  kSilent,
  kBehind,   // Answering.
  kCurrent,  // Answering, and close to the end of the log.
};

using HealthByNode = std::map<NodeId, Health>;

struct Step {
  Roster roster;  // Its voters differ by at most one. If the leader is not among them, the leader
                  // hands over instead, and leaves the step to its successor.
  std::string description;
};

// All founders vote, as far as they may, so that nothing commits before most have joined.
Roster FoundingRoster(std::vector<Seat> founders);

// The next step toward an odd number of live voters, as many as there can be, spread over the
// zones, and toward the highest feature level that all members support.
std::optional<Step> PlanStep(const Roster& roster, const HealthByNode& health, NodeId leader);

// The best member to be made a voter, if any is fit.
const Seat* BestRecruit(const Roster& roster, const HealthByNode& health);

// Whether a majority of the voters is answering.
bool CanCommit(const Roster& roster, const HealthByNode& health);

}  // namespace colonnade::node::control
