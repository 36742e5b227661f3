#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>

#include "base/async/task.h"
#include "base/result.h"
#include "node/cluster/control/peers.h"
#include "node/cluster/query/participant.h"
#include "node/cluster/query/slow_nodes.h"
#include "node/cluster/query/summarizer.h"
#include "node/cluster/services.h"

namespace colonnade::node {

// This node's side of the queries that run on several. It works for other coordinators for as long
// as they keep asking after their queries. Event loop only.
class QueryService {
 public:
  explicit QueryService(Services& services);
  ~QueryService();

  // For a query that this node coordinates: others can pull its pages until it is stopped.
  std::shared_ptr<Participant> Join(Participant::Role role);

  Summarizer& summarizer() { return summarizer_; }
  SlowNodes& slow_nodes() { return slow_nodes_; }
  TaskScope& tasks() { return *tasks_; }

 private:
  struct Work;

  Task<> ForgetWhenStopped(std::shared_ptr<Participant> participant);
  Task<Result<Message>> OnStart(NodeId from, Message message);
  Task<Result<Message>> OnWatch(Message message);
  Task<Result<Message>> OnPull(NodeId from, Message message);
  Task<> Supervise(std::shared_ptr<Work> work);
  Task<> Carry(std::shared_ptr<Work> work);
  Task<Status> OpenAndRun(Work& work, MemoryAccount& memory, sql::Workspace& workspace);

  Services& services_;
  Summarizer summarizer_;
  SlowNodes slow_nodes_;
  std::map<uint64_t, std::shared_ptr<Participant>> coordinated_;
  std::map<uint64_t, std::shared_ptr<Work>> works_;
  std::optional<TaskScope> tasks_{std::in_place};
};

}  // namespace colonnade::node
