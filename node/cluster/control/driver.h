#pragma once

#include <cstddef>
#include <deque>
#include <list>
#include <memory>
#include <optional>
#include <string>

#include "base/async/signal.h"
#include "base/async/task.h"
#include "base/runtime/runtime.h"
#include "node/cluster/control/roster.h"
#include "node/cluster/control/router.h"
#include "node/cluster/control/state.h"
#include "raft/core.h"
#include "raft/store.h"

namespace colonnade::node::control {

// Runs the Raft core against the seams, and applies what it commits. Event loop only.
class Driver {
 public:
  // What it needs from those who keep the images and the membership.
  class Owner {
   public:
    virtual ~Owner() = default;
    // The state has reached a version at which every node writes an image.
    virtual void OnImagePoint(const State& state) = 0;
    virtual void OnSnapshotNeeded(NodeId leader) = 0;
    virtual Task<Status> SaveImage(State state) = 0;
    // The roster or the leader has changed.
    virtual void OnClusterChanged() = 0;
  };

  // Continues from `state`, which the opened store has brought up to date. It is idle until Start.
  Driver(Runtime runtime, NodeId self, Router& router, Owner& owner, State state,
         raft::Store::Opened opened);

  // Returns once the first configuration is durable.
  Task<> Found(raft::ConfigurationPtr configuration);
  void Start();
  // For good. Reads are refused with this reason.
  void Retire(Error reason);
  // Why this node has found no cluster yet, for Unavailable.
  void NoteObstacle(std::string obstacle) { obstacle_ = std::move(obstacle); }

  bool Propose(std::string_view edit);
  Task<Result<catalog::CatalogPtr>> ReadStrict(Instant deadline);
  Status Reconfigure(Roster roster);
  Status TransferLeadership(NodeId to);
  // The image must be durable.
  void Restore(State image);
  void Compact(Version index);

  NodeId self() const { return self_; }
  bool is_running() const { return started_ && !reopening_ && !retired_; }
  bool is_retired() const { return retired_.has_value(); }
  bool is_leader() const { return leader() == self_; }
  NodeId leader() const { return is_running() ? core_->leader() : raft::kNobody; }
  const raft::Core& core() const { return *core_; }
  const Roster& roster() const { return roster_; }  // The latest in the log, committed or not.
  const State& state() const { return state_; }
  const catalog::CatalogPtr& catalog() const { return catalog_; }
  // When the catalog was last known to hold all that was committed.
  std::optional<Instant> current_at() const { return current_at_; }
  Signal& changed() { return changed_; }
  // Why a request cannot be served just now.
  Error Unavailable() const;

 private:
  struct Read {
    raft::ReadId id;
    std::optional<Version> version;  // Once it is granted.
    Promise<bool> done;
  };

  void Adopt(raft::Store::Opened opened);
  void OnMessage(NodeId from, const Message& message);
  void PassTime();
  void ScheduleTick();
  void ScheduleFlush();
  void Flush();
  void Apply(const std::vector<raft::Entry>& entries);
  void Publish();
  void NoteCluster();
  void SettleReads(const std::optional<raft::ReadGrant>& grant);
  Task<> RunWriter();
  Task<Status> PersistQueued();
  Task<> Reopen();
  Task<Result<raft::Store::Opened>> OpenAtImage();

  Runtime runtime_;
  const NodeId self_;
  Router& router_;
  Owner& owner_;
  std::unique_ptr<raft::Store> store_;
  std::optional<raft::Core> core_;
  State state_;
  catalog::CatalogPtr catalog_;

  bool started_ = false;
  bool reopening_ = false;
  std::optional<Error> retired_;
  std::string obstacle_;
  Status disk_trouble_;

  std::deque<raft::Write> writes_;
  bool writer_busy_ = false;
  bool flush_scheduled_ = false;
  Instant ticked_at_;
  Instant tick_at_ = kNever;
  Timer tick_;

  raft::ConfigurationPtr configuration_;  // What roster_ was made from.
  raft::ConfigurationPtr applied_configuration_;
  Roster roster_;
  NodeId noted_leader_{};
  raft::Term noted_term_ = 0;
  std::optional<Instant> current_at_;
  std::list<Read> reads_;
  Signal changed_;
  TaskScope tasks_;
};

}  // namespace colonnade::node::control
