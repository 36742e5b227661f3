#pragma once

#include "base/async/task.h"
#include "base/runtime/runtime.h"
#include "node/cluster/control/checkpointer.h"
#include "node/cluster/control/driver.h"
#include "node/cluster/control/membership.h"

namespace colonnade::node::control {

// The operator's commands, as Consensus describes them: both the asking and the carrying out.
class Commands {
 public:
  Commands(Runtime runtime, Peers& peers, Driver& driver, Checkpointer& checkpointer,
           Membership& membership);

  Task<Status> Checkpoint(Instant deadline);
  Task<Status> TransferLeader(NodeId to, Instant deadline);
  Task<Status> DropMember(NodeId member, Instant deadline);
  Task<> StepAside();

 private:
  Task<Status> Ask(NodeId node, Service service, uint64_t subject, Instant deadline);
  Task<Status> AskLeader(Service service, NodeId subject, Instant deadline);
  Task<> CheckpointOn(NodeId node, Version version, Instant deadline, Promise<Status> done);
  Task<Result<Message>> Serve(Service service, Message request);
  Task<Status> SaveFrom(Version version);
  Status TryTransfer(NodeId to);
  Task<Result<const Seat*>> FindMember(NodeId member, Instant deadline);

  Runtime runtime_;
  Peers& peers_;
  Driver& driver_;
  Checkpointer& checkpointer_;
  Membership& membership_;
  TaskScope tasks_;
};

}  // namespace colonnade::node::control
