#pragma once

#include <map>
#include <optional>

#include "base/async/task.h"
#include "base/runtime/runtime.h"
#include "node/cluster/control/checkpointer.h"
#include "node/cluster/control/consensus.h"
#include "node/cluster/control/driver.h"

namespace colonnade::node::control {

// Pings the other members, which keeps Peers::IsAlive true to life, and compares their clocks and
// catalogs with this node's. Event loop only.
class Monitor {
 public:
  Monitor(Runtime runtime, Peers& peers, const Driver& driver, const Checkpointer& checkpointer);

  // Pings those that are due. Call it at least twice a second.
  void Poll();
  MemberReport ReportOn(NodeId member) const;
  // As in Consensus.
  bool IsWorking(NodeId member) const;
  int64_t AgreedMicros() const;

 private:
  struct Watch {
    MemberReport report;
    Instant ping_at{Instant::min()};
    // What its wall clock would have read at this node's Instant zero. No step of this node's own
    // wall clock moves that.
    std::optional<int64_t> origin_micros;
  };

  void WatchSelf(Duration watched);
  bool is_stuck() const;
  void FindMiddleClocks();
  Task<> Ping(NodeId member);
  Task<Result<Message>> AnswerPing();
  void CompareClock(const Seat& seat, MemberReport& report, Duration skew);
  void CompareCatalog(const Seat& seat, MemberReport& report, ImageDigest theirs);

  Runtime runtime_;
  Peers& peers_;
  const Driver& driver_;
  const Checkpointer& checkpointer_;
  std::map<NodeId, Watch> watches_;
  Instant polled_at_;
  raft::Index durable_ = 0;  // At the last poll.
  Duration hindered_for_{};
  // The origins of the other members' clocks between which this node's own is the median.
  std::optional<int64_t> earliest_origin_;
  std::optional<int64_t> latest_origin_;
  TaskScope tasks_;
};

}  // namespace colonnade::node::control
