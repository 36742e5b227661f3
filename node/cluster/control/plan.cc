#include "node/cluster/control/plan.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "node/cluster/control/protocol.h"

namespace colonnade::node::control {
namespace {

size_t VotersIn(const Roster& roster, const std::string& zone) {
  return std::ranges::count_if(roster.seats, [&](const Seat& seat) {
    return seat.member.zone == zone && roster.IsVoter(seat.id());
  });
}

bool IsSpare(const Roster& roster, const Seat& seat) {
  return !roster.IsVoter(seat.id()) && !seat.member.observer;
}

bool IsRecruit(const Roster& roster, const HealthByNode& health, const Seat& seat) {
  return IsSpare(roster, seat) && health.at(seat.id()) == Health::kCurrent;
}

size_t WantedVoters(const Roster& roster) {
  const size_t willing =
      std::ranges::count_if(roster.seats, [](const Seat& seat) { return !seat.member.observer; });
  return (std::clamp<size_t>(willing, 1, kMaxVoters) - 1) | 1;
}

const Seat& WorstVoter(const Roster& roster, const HealthByNode& health, NodeId leader) {
  const auto worth = [&](NodeId voter) {
    const catalog::Member& member = roster.Find(voter)->member;
    return std::tuple(!member.observer, std::min(health.at(voter), Health::kBehind),
                      kMaxVoters + 1 - VotersIn(roster, member.zone), voter == leader);
  };
  return *roster.Find(std::ranges::min(roster.voters, {}, worth));
}

// A voter is replaced in two steps: a recruit makes one too many, and then the worst goes.
bool ShouldRecruit(const Roster& roster, const HealthByNode& health, const Seat& recruit,
                   const Seat& worst) {
  const size_t voters = roster.voters.size();
  const auto recruits = std::ranges::count_if(
      roster.seats, [&](const Seat& seat) { return IsRecruit(roster, health, seat); });
  if (voters < WantedVoters(roster) && (voters % 2 == 0 || recruits >= 2)) return true;
  if (voters % 2 == 0) return false;
  if (worst.member.observer || health.at(worst.id()) == Health::kDead) return true;
  return health.at(worst.id()) != Health::kSilent &&
         VotersIn(roster, recruit.member.zone) + 1 < VotersIn(roster, worst.member.zone);
}

// An even number waits for a member that is on its way to becoming a voter.
bool ShouldDemote(const Roster& roster, const HealthByNode& health, const Seat& worst) {
  const size_t voters = roster.voters.size();
  if (voters > WantedVoters(roster)) return true;
  if (voters % 2 != 0) return false;
  const bool is_one_coming = std::ranges::any_of(roster.seats, [&](const Seat& seat) {
    return IsSpare(roster, seat) && health.at(seat.id()) != Health::kDead;
  });
  return worst.member.observer ||
         (voters > 2 && (!is_one_coming || health.at(worst.id()) == Health::kDead));
}

}  // namespace

Roster FoundingRoster(std::vector<Seat> founders) {
  Roster roster{.seats = std::move(founders), .feature_level = kFeatureLevel, .is_first = true};
  for (const Seat& seat : roster.seats) {
    if (!seat.member.observer && roster.voters.size() < kMaxVoters)
      roster.voters.push_back(seat.id());
    roster.feature_level = std::min(roster.feature_level, seat.feature_level);
  }
  return roster;
}

const Seat* BestRecruit(const Roster& roster, const HealthByNode& health) {
  const Seat* best = nullptr;
  for (const Seat& seat : roster.seats) {
    if (IsRecruit(roster, health, seat) &&
        (best == nullptr ||
         VotersIn(roster, seat.member.zone) < VotersIn(roster, best->member.zone))) {
      best = &seat;
    }
  }
  return best;
}

bool CanCommit(const Roster& roster, const HealthByNode& health) {
  const size_t answering = std::ranges::count_if(
      roster.voters, [&](NodeId voter) { return health.at(voter) >= Health::kBehind; });
  return 2 * answering > roster.voters.size();
}

std::optional<Step> PlanStep(const Roster& roster, const HealthByNode& health, NodeId leader) {
  Roster next = roster;
  const uint32_t level = std::ranges::min(roster.seats, {}, &Seat::feature_level).feature_level;
  if (level > roster.feature_level) {
    next.feature_level = level;
    return Step{std::move(next), fmt::format("the feature level rises to {}", level)};
  }

  const Seat& worst = WorstVoter(roster, health, leader);
  const Seat* recruit = BestRecruit(roster, health);
  std::string description;
  if (recruit != nullptr && ShouldRecruit(roster, health, *recruit, worst)) {
    next.voters.push_back(recruit->id());
    description = fmt::format("{} becomes a voter", recruit->member.address);
  } else if (ShouldDemote(roster, health, worst)) {
    std::erase(next.voters, worst.id());
    description = fmt::format("{} stops voting", worst.member.address);
  }
  if (description.empty() || !CanCommit(next, health)) return std::nullopt;
  return Step{std::move(next), std::move(description)};
}

}  // namespace colonnade::node::control
