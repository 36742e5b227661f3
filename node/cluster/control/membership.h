#pragma once

#include <string_view>

#include "base/async/task.h"
#include "base/runtime/runtime.h"
#include "node/cluster/control/driver.h"
#include "node/cluster/control/monitor.h"
#include "node/cluster/control/plan.h"
#include "node/cluster/control/router.h"

namespace colonnade::node::control {

// The leader's care of the roster: it seats nodes that announce themselves, chooses the voters and
// drops members. On other nodes it passes announcements on. Event loop only.
class Membership {
 public:
  Membership(Runtime runtime, Router& router, Driver& driver, const Monitor& monitor);

  // Takes the next step of the plan, if this node leads. Call it now and then.
  void Poll();
  // Succeeds once the member's removal is committed. kUnavailable asks for another try.
  Status TryDrop(NodeId member);

 private:
  HealthByNode Examine() const;
  Status Take(const Step& step);
  Status Admit(const Seat& seat);
  Task<Result<Message>> AnswerAnnounce(Message request);

  Runtime runtime_;
  Router& router_;
  Driver& driver_;
  const Monitor& monitor_;
  Instant plan_from_{Instant::min()};  // The plan waits while a drop is being prepared.
};

}  // namespace colonnade::node::control
