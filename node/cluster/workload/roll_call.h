#pragma once

#include <map>
#include <string_view>

#include "base/async/promise.h"
#include "base/async/task.h"
#include "base/runtime/runtime.h"
#include "node/cluster/control/consensus.h"
#include "node/cluster/workload/workload.h"
#include "node/cluster/workload/workload.pb.h"

namespace colonnade::node {

// Asks every member about its workload, and answers for this node. Event loop only.
class RollCall {
 public:
  using Reports = std::map<NodeId, Result<pb::WorkloadReport>>;

  RollCall(Runtime runtime, Consensus& consensus, Workload& workload);

  // Of the members that seem alive.
  Task<Reports> AskAll(pb::AskWorkload question);
  // Stops the statement or load on whichever node has it.
  Task<Status> Cancel(std::string_view id, catalog::RoleId caller);

 private:
  Task<> Ask(NodeId member, pb::AskWorkload question, Promise<Result<pb::WorkloadReport>> report);
  Task<Result<Message>> Serve(Message message);
  Task<Result<pb::WorkloadReport>> Answer(pb::AskWorkload question);

  Runtime runtime_;
  Consensus& consensus_;
  Workload& workload_;
  TaskScope tasks_;
};

}  // namespace colonnade::node
