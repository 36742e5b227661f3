#include "node/cluster/control/membership.h"

#include <algorithm>
#include <utility>

#include "base/log.h"
#include "catalog/settings.h"
#include "node/cluster/control/control.pb.h"
#include "node/cluster/control/protocol.h"

namespace colonnade::node::control {
namespace {

constexpr Version kCurrentWithinEntries = 1000;
constexpr Duration kForwardTimeout = 800ms;

}  // namespace

Membership::Membership(Runtime runtime, Router& router, Driver& driver, const Monitor& monitor)
    : runtime_(runtime), router_(router), driver_(driver), monitor_(monitor) {
  router_.OnCall(Service::kAnnounce,
                 [this](NodeId, Message request) { return AnswerAnnounce(std::move(request)); });
}

HealthByNode Membership::Examine() const {
  const raft::Core& core = driver_.core();
  const Duration dead_after =
      catalog::SettingDuration(*driver_.catalog(), catalog::setting::kReplaceDeadAfter);
  HealthByNode health;
  for (const Seat& seat : driver_.roster().seats) {
    const std::optional<Version> held = core.ProgressOf(seat.id());
    if (!held || !monitor_.IsWorking(seat.id())) {
      const bool is_dead = monitor_.ReportOn(seat.id()).silent_for >= dead_after;
      health[seat.id()] = is_dead ? Health::kDead : Health::kSilent;
    } else {
      const bool is_current = *held >= core.log().configuration_index() &&
                              *held + kCurrentWithinEntries >= core.commit();
      health[seat.id()] = is_current ? Health::kCurrent : Health::kBehind;
    }
  }
  return health;
}

void Membership::Poll() {
  if (!driver_.is_leader() || runtime_.clock.Now() < plan_from_) return;
  const std::optional<Step> step = PlanStep(driver_.roster(), Examine(), driver_.self());
  // Just after a roll back, this node's seat still has the level of the later release.
  if (!step || step->roster.feature_level > kFeatureLevel) return;
  (void)Take(*step);  // The next poll tries again.
}

Status Membership::Take(const Step& step) {
  if (!step.roster.IsVoter(driver_.self())) return driver_.TransferLeadership(raft::kNobody);
  TRY(driver_.Reconfigure(step.roster));
  LogInfo("{}", step.description);
  return Ok();
}

Status Membership::Admit(const Seat& seat) {
  const std::string& address = seat.member.address;
  Roster next = driver_.roster();
  const Seat* known = next.Find(seat.id());
  if (known != nullptr && *known == seat) return Ok();
  TRY(router_.CheckClaim(seat.id(), address, seat.moves));
  if (next.WasRemoved(seat.id())) return Error(sqlstate::kUnavailable, "the node is being removed");
  if (seat.feature_level < next.feature_level) {
    return Error(kShutOut, "the cluster uses feature level {}, and the release at {} supports {}",
                 next.feature_level, address, seat.feature_level);
  }
  if (known != nullptr) {
    std::string description = known->member.address == address
                                  ? fmt::format("node {} at {} has other flags or another release",
                                                Hex(seat.id()), address)
                                  : fmt::format("node {} is now at {}", Hex(seat.id()), address);
    next.Put(seat);
    return Take({std::move(next), std::move(description)});
  }

  std::string description = fmt::format("node {} joins at {}", Hex(seat.id()), address);
  // A new node at a member's address is that member, wiped.
  for (const auto& [node, contact] : router_.contacts()) {
    if (contact.address != address || next.Find(node) == nullptr) continue;
    if (router_.IsAlive(node)) {
      return Error(sqlstate::kUnavailable, "node {} was answering at {} a moment ago", Hex(node),
                   address);
    }
    next.Remove(node);
    if (!CanCommit(next, Examine())) return driver_.Unavailable();
    description += fmt::format(", in place of node {}", Hex(node));
    break;
  }
  if (next.seats.size() >= Roster::kMaxMembers) {
    return Error(sqlstate::kLimitExceeded, "a cluster has at most {} members", Roster::kMaxMembers);
  }
  next.Put(seat);
  return Take({std::move(next), std::move(description)});
}

Task<Result<Message>> Membership::AnswerAnnounce(Message message) {
  auto request = CO_TRY(Parse<pb::Announce>(message.body));
  if (driver_.is_leader()) {
    CO_TRY(Admit(FromProto(request.seat())));
  } else if (driver_.leader() != raft::kNobody && !request.forwarded()) {
    request.set_forwarded(true);
    Result<Message> answer =
        co_await router_.Call(driver_.leader(), Service::kAnnounce, Lane::kControl, Pack(request),
                              runtime_.clock.Now() + kForwardTimeout);
    // That verdict may be about this node. Given the contacts, the announcer asks for its own.
    if (answer.ok() || answer.error().code() != kShutOut) co_return answer;
  }
  // Even with no leader, nodes that have all moved find each other this way.
  pb::AnnounceReply reply;
  for (const auto& [node, known] : router_.contacts()) {
    pb::AnnounceReply::Contact& contact = *reply.add_contacts();
    contact.set_node(Raw(node));
    contact.set_address(known.address);
    contact.set_moves(known.moves);
  }
  co_return Pack(reply);
}

Status Membership::TryDrop(NodeId member) {
  const Error under_way(sqlstate::kUnavailable, "node {} has not yet been dropped", Hex(member));
  if (!driver_.is_leader()) return driver_.Unavailable();
  Roster next = driver_.roster();
  const Seat* seat = next.Find(member);
  if (seat == nullptr) return driver_.catalog()->members.contains(member) ? under_way : Ok();

  const std::string address = seat->member.address;
  const HealthByNode health = Examine();
  Roster without = next;
  without.Remove(member);
  const Seat* recruit = BestRecruit(without, health);
  plan_from_ = runtime_.clock.Now() + 1s;
  if (next.voters == std::vector{member}) {
    if (std::ranges::all_of(next.seats, [&](const Seat& other) {
          return other.id() == member || other.member.observer;
        })) {
      return Error(sqlstate::kNotInPrerequisiteState, "{} is the only node that can vote", address);
    }
    if (recruit == nullptr) return Error(sqlstate::kUnavailable, "no node is fit to vote instead");
  }
  // A working voter is replaced before it goes, or the cluster would survive one failure less.
  if (recruit != nullptr && next.IsVoter(member) && next.voters.size() % 2 != 0 &&
      (health.at(member) >= Health::kBehind || next.voters.size() == 1)) {
    next.voters.push_back(recruit->id());
    TRY(Take({next, fmt::format("{} becomes a voter", recruit->member.address)}));
    return under_way;
  }
  if (!CanCommit(without, health)) {
    return Error(sqlstate::kUnavailable, "without {}, too few voters would be answering", address);
  }
  TRY(Take({std::move(without), fmt::format("node {} at {} is dropped", Hex(member), address)}));
  plan_from_ = Instant::min();
  return under_way;
}

}  // namespace colonnade::node::control
