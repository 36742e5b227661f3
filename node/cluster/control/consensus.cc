// Wires the parts of the control plane together.
#include "node/cluster/control/consensus.h"

#include <algorithm>
#include <utility>

#include "base/log.h"
#include "node/cluster/control/admission.h"
#include "node/cluster/control/checkpointer.h"
#include "node/cluster/control/commands.h"
#include "node/cluster/control/driver.h"
#include "node/cluster/control/membership.h"
#include "node/cluster/control/monitor.h"
#include "node/cluster/control/protocol.h"

namespace colonnade::node {
namespace control {
namespace {

// The chores run rarely in a settled cluster, and often for a while after any change.
constexpr Duration kSettledInterval = 500ms;
constexpr Duration kStirredInterval = 25ms;
constexpr Duration kStirredFor = 1s;

struct Recovered {
  Identity identity;
  FoundImages images;
  State state;
  raft::Store::Opened log;
};

Result<Recovered> Recover(Runtime runtime, const NodeOptions& options) {
  Recovered found;
  found.identity = TRY(PrepareDirectory(runtime.disk, runtime.random, options.address));
  TRY(CheckOptions(options, found.identity));
  found.images = TRY(LoadImages(runtime.disk));
  State& state = found.state = std::move(found.images.newest.state);
  const raft::Snapshot snapshot = state.snapshot;
  found.log = TRY(raft::Store::Open(runtime.executor, runtime.disk, kCatalogDirectory, snapshot,
                                    [&](const raft::Entry& entry) { state.Apply(entry); }));
  TRY(state.CheckSupported());
  TRY(SweepImages(runtime.disk, found.images));
  if (state.version() > 0) {
    LogInfo("node {} has the catalog at version {}, {} log entries after its image",
            Hex(found.identity.node), state.version(), state.version() - snapshot.position.index);
  }
  return found;
}

class ControlPlane final : public Consensus, private Driver::Owner {
 public:
  ControlPlane(Runtime runtime, const NodeOptions& options, Recovered found)
      : runtime_(runtime),
        stirred_(runtime.executor, runtime.clock),
        router_(runtime, found.identity.node, options.address),
        driver_(runtime, found.identity.node, router_, *this, std::move(found.state),
                std::move(found.log)),
        checkpointer_(runtime, router_, driver_, std::move(found.images.usable),
                      found.images.newest.digest),
        monitor_(runtime, router_, driver_, checkpointer_),
        admission_(runtime, options, std::move(found.identity), router_, driver_),
        membership_(runtime, router_, driver_, monitor_),
        commands_(runtime, router_, driver_, checkpointer_, membership_) {
    tasks_.Spawn(Run());
  }

  NodeId self() const override { return driver_.self(); }
  Peers& peers() override { return router_; }
  const catalog::CatalogPtr& catalog() const override { return driver_.catalog(); }
  Signal& changed() override { return driver_.changed(); }
  MemberReport ReportOn(NodeId member) const override { return monitor_.ReportOn(member); }
  bool IsWorking(NodeId member) const override { return monitor_.IsWorking(member); }
  int64_t AgreedMicros() const override { return monitor_.AgreedMicros(); }

  NodeStatus status() const override {
    NodeStatus status{.id = self(),
                      .cluster = admission_.identity().cluster,
                      .address = admission_.seat().member.address,
                      .role = RoleOf(self()),
                      .leader = driver_.leader(),
                      .term = driver_.core().term(),
                      .version = catalog()->version};
    const auto contact = router_.contacts().find(status.leader);
    if (contact != router_.contacts().end()) status.leader_address = contact->second.address;
    if (driver_.is_leader()) status.leader_address = status.address;
    return status;
  }

  Role RoleOf(NodeId member) const override {
    if (member == driver_.leader()) return Role::kLeader;
    if (!driver_.roster().IsVoter(member)) return Role::kObserver;
    if (member != self()) return Role::kFollower;
    if (driver_.is_retired()) return Role::kObserver;
    return driver_.core().is_candidate() ? Role::kCandidate : Role::kFollower;
  }

  bool Propose(std::string edit) override {
    return edit.size() <= kMaxEditBytes && driver_.Propose(edit);
  }

  Task<Result<catalog::CatalogPtr>> ReadStrict(Instant deadline) override {
    return driver_.ReadStrict(deadline);
  }

  Task<Result<catalog::CatalogPtr>> ReadStale(Duration max_staleness, Version min_version,
                                              Instant deadline) override {
    while (catalog()->version < min_version) {
      if (co_await changed().Wait(deadline)) continue;
      co_return Error(sqlstate::kUnavailable, "this node is at version {}, not yet at {}",
                      catalog()->version, min_version);
    }
    const std::optional<Duration> staleness = Staleness();
    if (staleness && *staleness <= max_staleness) co_return catalog();
    if (driver_.leader() != raft::kNobody) co_return co_await driver_.ReadStrict(deadline);
    const auto millis = [](Duration time) { return std::chrono::ceil<raft::Millis>(time).count(); };
    if (!staleness) co_return driver_.Unavailable();
    co_return driver_.Unavailable().While(
        fmt::format("this node's data may be {} ms old, and at most {} ms is allowed",
                    millis(*staleness), millis(max_staleness)));
  }

  Task<Status> Checkpoint(Instant deadline) override { return commands_.Checkpoint(deadline); }
  Task<Status> TransferLeader(NodeId to, Instant deadline) override {
    return commands_.TransferLeader(to, deadline);
  }
  Task<Status> DropMember(NodeId member, Instant deadline) override {
    return commands_.DropMember(member, deadline);
  }
  Task<> StepAside() override { return commands_.StepAside(); }

 private:
  void OnImagePoint(const State& state) override { checkpointer_.SaveLater(state); }
  void OnSnapshotNeeded(NodeId leader) override { checkpointer_.Fetch(leader); }
  Task<Status> SaveImage(State state) override { return checkpointer_.Save(std::move(state)); }
  void OnClusterChanged() override {
    stirred_until_ = runtime_.clock.Now() + kStirredFor;
    stirred_.NotifyAll();
  }

  Task<> Run() {
    co_await admission_.Enter();
    while (!driver_.is_retired()) {
      monitor_.Poll();
      admission_.Poll();
      membership_.Poll();
      checkpointer_.Poll();
      const Instant now = runtime_.clock.Now();
      co_await stirred_.Wait(now + (now < stirred_until_ ? kStirredInterval : kSettledInterval));
    }
  }

  // Before it has heard from a leader, a node only knows the time of its catalog's last commit.
  std::optional<Duration> Staleness() const {
    if (const std::optional<Instant> at = driver_.current_at()) return runtime_.clock.Now() - *at;
    const std::chrono::microseconds age(AgreedMicros() - catalog()->time_micros);
    if (catalog()->time_micros == 0 || age < age.zero()) return std::nullopt;
    return age;
  }

  Runtime runtime_;
  Signal stirred_;
  Instant stirred_until_{Instant::min()};
  Router router_;
  Driver driver_;
  Checkpointer checkpointer_;
  Monitor monitor_;
  Admission admission_;
  Membership membership_;
  Commands commands_;
  TaskScope tasks_;
};

}  // namespace
}  // namespace control

Result<std::unique_ptr<Consensus>> Consensus::Start(Runtime runtime, NodeOptions options) {
  return std::make_unique<control::ControlPlane>(runtime, options,
                                                 TRY(control::Recover(runtime, options)));
}

}  // namespace colonnade::node
