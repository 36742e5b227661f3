// Events only change the core's memory. Once per turn of the event loop, Flush carries out what
// follows from them, and one writer takes the disk's part from there, a group at a time.
#include "node/cluster/control/driver.h"

#include <algorithm>
#include <utility>

#include "base/log.h"
#include "base/metrics.h"
#include "catalog/settings.h"
#include "node/cluster/control/identity.h"
#include "node/cluster/control/protocol.h"
#include "raft/codec.h"

namespace colonnade::node::control {
namespace {

// A process that was paused has not been listening, so that time does not count as silence.
constexpr raft::Millis kLongestTick{200};
constexpr Duration kDiskRetry = 250ms;

metrics::Histogram sync_seconds("raft_sync_seconds", "Time to sync a group of Raft entries.");

}  // namespace

Driver::Driver(Runtime runtime, NodeId self, Router& router, Owner& owner, State state,
               raft::Store::Opened opened)
    : runtime_(runtime),
      self_(self),
      router_(router),
      owner_(owner),
      state_(std::move(state)),
      changed_(runtime.executor, runtime.clock) {
  Adopt(std::move(opened));
  Publish();
  roster_ = Roster::Of(core_->configuration());
  router_.OnMessage(Service::kRaft,
                    [this](NodeId from, const Message& message) { OnMessage(from, message); });
  router_.OnPeerLost([this](NodeId node) {
    if (!is_running()) return;
    PassTime();
    core_->OnUnreachable(node);
    ScheduleFlush();
  });
}

void Driver::Adopt(raft::Store::Opened opened) {
  core_.emplace(raft::Options{.self = self_}, std::move(opened.state), *opened.store,
                runtime_.random.Next());
  store_ = std::move(opened.store);
  state_.snapshot.committed_by = core_->term();
  ticked_at_ = runtime_.clock.Now();
  for (Read& read : reads_) read.id = core_->RequestRead();
}

Task<> Driver::Found(raft::ConfigurationPtr configuration) {
  while (reopening_ || core_->durable() == 0) {
    if (!reopening_ && core_->log().last().index == 0) core_->Found(configuration);
    Flush();
    co_await changed_.Wait();
  }
}

void Driver::Start() {
  started_ = true;
  ticked_at_ = runtime_.clock.Now();
  core_->Tick({});
  Flush();
}

void Driver::Retire(Error reason) {
  if (retired_) return;
  LogError("this node takes no further part in the cluster: {}", WithItsHint(reason));
  retired_ = std::move(reason);
  router_.Close();
  for (const Read& read : reads_) read.done.Set(false);
  NoteCluster();
}

Error Driver::Unavailable() const {
  const auto because = [](std::string_view why) {
    return Error(sqlstate::kUnavailable, "{}", why);
  };
  if (retired_) return because(retired_->message()).WithHint(retired_->hint());
  if (!disk_trouble_.ok()) return because(disk_trouble_.error().message());
  if (leader() != raft::kNobody) return because("this node has not caught up with the cluster");
  const std::string last_resort = "if no other node is left, see `node recover --help`";
  if (core_->is_repairing()) {
    return because(
               "this node's catalog log is damaged, and it has found no leader to repair it from")
        .WithHint(last_resort);
  }
  if (!started_ || roster_.seats.empty()) {
    return because("this node has not yet founded or joined a cluster")
        .WithHint(started_ ? "" : obstacle_);
  }
  if (roster_.Find(self_) == nullptr) {
    return because("this node is not a member, and has found no leader to admit it")
        .WithHint(last_resort);
  }
  return because("the cluster has no leader")
      .WithHint("a majority of the voters must be reachable");
}

void Driver::OnMessage(NodeId from, const Message& message) {
  if (!is_running()) return;
  Result<raft::Message> decoded = raft::DecodeMessage(from, self_, message.body);
  if (!decoded.ok()) return;
  PassTime();
  core_->Receive(*std::move(decoded));
  ScheduleFlush();
}

bool Driver::Propose(std::string_view edit) {
  if (!is_running()) return false;
  ScheduleFlush();
  return core_->Propose(Buffer::Copy(edit));
}

Status Driver::Reconfigure(Roster roster) {
  roster.is_first = false;
  if (!is_running()) return Unavailable();
  TRY(core_->Reconfigure(roster.ToConfiguration()));
  Flush();
  return Ok();
}

Status Driver::TransferLeadership(NodeId to) {
  if (!is_running()) return Unavailable();
  ScheduleFlush();
  return core_->TransferLeadership(to);
}

void Driver::Restore(State image) {
  if (!is_running()) return;
  if (core_->Restore(image.snapshot)) {
    state_ = std::move(image);
    Publish();
  }
  Flush();
}

void Driver::Compact(Version index) {
  if (!is_running() || index <= core_->log().base().index) return;
  core_->Compact(index);
  ScheduleFlush();
}

Task<Result<catalog::CatalogPtr>> Driver::ReadStrict(Instant deadline) {
  if (retired_) co_return Unavailable();
  const Promise<bool> done(runtime_.executor);
  const auto read = reads_.insert(reads_.end(), {core_->RequestRead(), std::nullopt, done});
  ScheduleFlush();
  const std::optional<bool> granted = co_await done.WaitUntil(runtime_.clock, deadline);
  reads_.erase(read);
  if (granted != true) co_return Unavailable();
  co_return catalog_;
}

void Driver::PassTime() {
  const auto elapsed = std::chrono::floor<raft::Millis>(runtime_.clock.Now() - ticked_at_);
  if (elapsed == elapsed.zero()) return;
  ticked_at_ += elapsed;
  core_->Tick(std::min(elapsed, kLongestTick));
}

void Driver::ScheduleTick() {
  const Instant due = ticked_at_ + std::max(core_->time_to_tick(), raft::Millis(1));
  if (due >= tick_at_) return;
  tick_at_ = due;
  tick_ = Timer(runtime_.clock, due, [this] {
    tick_at_ = kNever;
    if (!is_running()) return;
    PassTime();
    Flush();
  });
}

void Driver::ScheduleFlush() {
  if (std::exchange(flush_scheduled_, true)) return;
  runtime_.executor.Post([this] {
    flush_scheduled_ = false;
    Flush();
  });
}

void Driver::Flush() {
  if (reopening_ || retired_) return;
  raft::Effects effects = core_->TakeEffects();
  NoteCluster();

  // The sync runs while the messages travel. The core counts a write only after OnDurable, and
  // until then holds back each vote and acknowledgement that depends on it.
  if (effects.write) writes_.push_back(*std::move(effects.write));
  if (!writer_busy_ && (!writes_.empty() || store_->is_broken())) tasks_.Spawn(RunWriter());
  for (const raft::Message& message : effects.to_send) {
    router_.Send(message.to, Service::kRaft, Lane::kControl, {raft::EncodeMessage(message)});
  }

  Apply(effects.to_apply);
  if (retired_) return;
  if (effects.is_current) current_at_ = runtime_.clock.Now();
  SettleReads(effects.read);
  if (effects.needs_snapshot && leader() != raft::kNobody) owner_.OnSnapshotNeeded(leader());
  if (is_running()) ScheduleTick();
}

Task<> Driver::RunWriter() {
  writer_busy_ = true;
  while (!writes_.empty() && !store_->is_broken()) {
    const Status persisted = co_await PersistQueued();
    if (!persisted.ok() && disk_trouble_.ok()) LogError("{}", persisted.error().message());
    disk_trouble_ = persisted;
    if (persisted.ok()) {
      Flush();
      if (!started_) changed_.NotifyAll();
    } else if (!store_->is_broken()) {
      co_await Sleep(runtime_.clock, kDiskRetry);  // No sync has failed; the disk may be full.
    }
  }
  if (store_->is_broken() && !retired_) co_await Reopen();
  writer_busy_ = false;
  ScheduleFlush();
}

Task<Status> Driver::PersistQueued() {
  const size_t group = writes_.size();
  for (size_t i = 0; i < group; ++i) CO_TRY(co_await store_->Stage(writes_[i]));
  const Instant start = runtime_.clock.Now();
  CO_TRY(co_await store_->Sync());
  sync_seconds.Observe(runtime_.clock.Now() - start);
  core_->OnDurable(writes_[group - 1].id);
  writes_.erase(writes_.begin(), writes_.begin() + static_cast<ptrdiff_t>(group));
  co_return Ok();
}

// A restart in place. What was being written is forgotten with the old core, never having counted.
Task<> Driver::Reopen() {
  reopening_ = true;
  writes_.clear();
  NoteCluster();
  co_await store_->Close();
  for (Duration pause = kDiskRetry;; pause = std::min<Duration>(2 * pause, 4s)) {
    co_await Sleep(runtime_.clock, pause);
    Result<raft::Store::Opened> opened = co_await OpenAtImage();
    if (opened.ok()) {
      Adopt(*std::move(opened));
      break;
    }
    disk_trouble_ = opened.error().While("reopening the catalog's log");
    LogError("{}", disk_trouble_.error().message());
  }
  LogInfo("reopened the catalog's log at version {}", state_.version());
  disk_trouble_ = Ok();
  reopening_ = false;
  changed_.NotifyAll();
}

// The catalog may be ahead of what the log has kept, and its version must not fall.
Task<Result<raft::Store::Opened>> Driver::OpenAtImage() {
  CO_TRY(co_await owner_.SaveImage(state_));
  co_return co_await Offload(runtime_.executor, Pool::kDisk, [&, snapshot = state_.snapshot] {
    // No record knows of a later commit than the state does.
    return raft::Store::Open(runtime_.executor, runtime_.disk, kCatalogDirectory, snapshot,
                             [](const raft::Entry&) { UNREACHABLE(); });
  });
}

void Driver::Apply(const std::vector<raft::Entry>& entries) {
  if (entries.empty()) return;
  const uint64_t period = catalog::SettingNumber(state_.catalog, catalog::setting::kImageEntries);
  state_.snapshot.committed_by = core_->term();
  for (const raft::Entry& entry : entries) {
    const uint32_t level_before = state_.catalog.feature_level;
    state_.Apply(entry);
    if (const Status supported = state_.CheckSupported(); !supported.ok()) {
      Retire(supported.error());
      break;
    }
    // An image tells an earlier release of the new level before that has opened anything.
    if (state_.version() % period == 0 || state_.catalog.feature_level > level_before)
      owner_.OnImagePoint(state_);
  }
  Publish();
}

void Driver::Publish() {
  catalog_ = std::make_shared<const catalog::Catalog>(state_.catalog);
  changed_.NotifyAll();
  if (applied_configuration_ == state_.snapshot.configuration) return;
  applied_configuration_ = state_.snapshot.configuration;
  const Roster applied = Roster::Of(*applied_configuration_);
  router_.ShutOut(applied.removed);
  if (started_) owner_.OnClusterChanged();
}

void Driver::NoteCluster() {
  if (configuration_ != core_->log().configuration()) {
    configuration_ = core_->log().configuration();
    roster_ = Roster::Of(*configuration_);
    for (const Seat& seat : roster_.seats)
      router_.Learn(seat.id(), seat.member.address, seat.moves);
    owner_.OnClusterChanged();
  }
  if (leader() == noted_leader_ && core_->term() == noted_term_) return;
  if (const Seat* seat = roster_.Find(leader())) {
    LogInfo("{} leads in term {}", is_leader() ? "this node" : seat->member.address, core_->term());
  } else if (noted_leader_ != raft::kNobody && leader() == raft::kNobody) {
    LogInfo("the cluster has no leader, as far as this node knows");
  }
  noted_leader_ = leader();
  noted_term_ = core_->term();
  changed_.NotifyAll();
  owner_.OnClusterChanged();
}

void Driver::SettleReads(const std::optional<raft::ReadGrant>& grant) {
  for (Read& read : reads_) {
    if (!read.version && grant && read.id <= grant->id) read.version = grant->index;
    if (read.version && *read.version <= state_.version()) read.done.Set(true);
  }
}

}  // namespace colonnade::node::control
