#include "node/cluster/control/commands.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "node/cluster/control/control.pb.h"
#include "node/cluster/control/protocol.h"

namespace colonnade::node::control {
namespace {

constexpr Duration kAttemptTimeout = 1s;
constexpr Duration kPause = 20ms;

}  // namespace

Commands::Commands(Runtime runtime, Peers& peers, Driver& driver, Checkpointer& checkpointer,
                   Membership& membership)
    : runtime_(runtime),
      peers_(peers),
      driver_(driver),
      checkpointer_(checkpointer),
      membership_(membership) {
  for (const Service service :
       {Service::kCheckpoint, Service::kTransferLeader, Service::kDropMember}) {
    peers_.OnCall(service, [this, service](NodeId, Message request) {
      return Serve(service, std::move(request));
    });
  }
}

Task<Result<Message>> Commands::Serve(Service service, Message request) {
  const uint64_t subject = CO_TRY(Parse<pb::Command>(request.body)).subject();
  if (service == Service::kCheckpoint) CO_TRY(co_await SaveFrom(subject));
  if (service == Service::kTransferLeader) CO_TRY(TryTransfer(NodeId{subject}));
  if (service == Service::kDropMember) CO_TRY(membership_.TryDrop(NodeId{subject}));
  co_return Message{};
}

Task<Status> Commands::Ask(NodeId node, Service service, uint64_t subject, Instant deadline) {
  pb::Command command;
  command.set_subject(subject);
  CO_TRY(co_await peers_.Call(node, service, Lane::kControl, Pack(command), deadline));
  co_return Ok();
}

// Asks whoever leads, again and again, until the answer is something other than "not yet".
Task<Status> Commands::AskLeader(Service service, NodeId subject, Instant deadline) {
  for (Clock& clock = runtime_.clock;; co_await Sleep(clock, kPause)) {
    Status outcome = driver_.Unavailable();
    if (driver_.leader() != raft::kNobody) {
      outcome = co_await Ask(driver_.leader(), service, Raw(subject),
                             std::min(deadline, clock.Now() + kAttemptTimeout));
    } else if (driver_.is_retired()) {
      outcome = Error(kShutOut, "{}", outcome.error().message());
    }
    if (outcome.ok() || outcome.error().code() != sqlstate::kUnavailable ||
        clock.Now() + kPause >= deadline) {
      co_return outcome;
    }
  }
}

Task<Result<const Seat*>> Commands::FindMember(NodeId member, Instant deadline) {
  CO_TRY(co_await driver_.ReadStrict(deadline));
  if (const Seat* seat = driver_.roster().Find(member)) co_return seat;
  co_return Error(sqlstate::kUndefinedObject, "node {} is not a member", Hex(member));
}

Task<Status> Commands::SaveFrom(Version version) {
  const Instant deadline = runtime_.clock.Now() + 5 * kAttemptTimeout;
  while (driver_.state().version() < version) {
    if (!co_await driver_.changed().Wait(deadline)) co_return driver_.Unavailable();
  }
  co_return co_await checkpointer_.Save(driver_.state());
}

Task<> Commands::CheckpointOn(NodeId node, Version version, Instant deadline,
                              Promise<Status> done) {
  Clock& clock = runtime_.clock;
  Status saved;
  // The request may be lost, and a large image takes its time.
  for (Duration wait = 2 * kAttemptTimeout; peers_.IsAlive(node); wait *= 2) {
    const Instant limit = std::min(deadline, clock.Now() + wait);
    saved = co_await Ask(node, Service::kCheckpoint, version, limit);
    if (saved.ok() || clock.Now() < limit || limit == deadline) break;
  }
  done.Set(peers_.IsAlive(node) ? saved : Ok());
}

Task<Status> Commands::Checkpoint(Instant deadline) {
  const catalog::CatalogPtr catalog = CO_TRY(co_await driver_.ReadStrict(deadline));
  std::vector<std::pair<std::string, Promise<Status>>> outcomes;
  for (const auto& [id, member] : catalog->members) {
    outcomes.emplace_back(member.address, runtime_.executor);
    tasks_.Spawn(CheckpointOn(id, catalog->version, deadline, outcomes.back().second));
  }
  for (const auto& [address, outcome] : outcomes) {
    const Status saved = co_await outcome.Wait();
    if (!saved.ok()) co_return saved.error().While(fmt::format("checkpoint on {}", address));
  }
  co_return Ok();
}

Status Commands::TryTransfer(NodeId to) {
  if (to == driver_.self() && driver_.is_leader()) return Ok();
  TRY(driver_.TransferLeadership(to));
  return Error(sqlstate::kUnavailable, "node {} has not yet taken over", Hex(to));
}

Task<Status> Commands::TransferLeader(NodeId to, Instant deadline) {
  const Seat* seat = CO_TRY(co_await FindMember(to, deadline));
  if (!driver_.roster().IsVoter(to)) {
    co_return Error(sqlstate::kNotInPrerequisiteState, "{} does not vote, so it cannot lead",
                    seat->member.address);
  }
  // Writes wait during a transfer, so one that keeps failing is not kept up for long.
  co_return co_await AskLeader(Service::kTransferLeader, to,
                               std::min(deadline, runtime_.clock.Now() + 3s));
}

Task<Status> Commands::DropMember(NodeId member, Instant deadline) {
  CO_TRY(co_await FindMember(member, deadline));
  Status dropped = co_await AskLeader(Service::kDropMember, member,
                                      std::min(deadline, runtime_.clock.Now() + 10s));
  if (member == driver_.self() && !dropped.ok() && dropped.error().code() == kShutOut) {
    driver_.Retire(dropped.error());
    co_return Ok();
  }
  // So that this node's own catalog shows it, if there is time.
  if (dropped.ok() && member != driver_.self()) (void)co_await driver_.ReadStrict(deadline);
  co_return dropped;
}

Task<> Commands::StepAside() {
  if (!driver_.is_leader()) co_return;
  Clock& clock = runtime_.clock;
  const Instant deadline = clock.Now() + kAttemptTimeout;
  // Its vote may be needed, so it stays until the successor is known.
  while (clock.Now() < deadline && (driver_.is_leader() || driver_.leader() == raft::kNobody)) {
    if (driver_.is_leader() && !driver_.TransferLeadership(raft::kNobody).ok()) co_return;
    co_await driver_.changed().Wait(clock.Now() + kPause);
  }
}

}  // namespace colonnade::node::control
