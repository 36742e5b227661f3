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

 private:
  struct Watch {
    MemberReport report;
    Instant ping_at{Instant::min()};
  };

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
  TaskScope tasks_;
};

}  // namespace colonnade::node::control
