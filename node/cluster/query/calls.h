#pragma once

#include <atomic>

#include "base/async/task.h"
#include "base/result.h"
#include "node/cluster/control/peers.h"
#include "node/cluster/services.h"

// How the nodes of a query call each other. Every call may be repeated.
namespace colonnade::node {

namespace pb {
class QueryFailure;
}

// A call that waits for news is answered after this long without any.
inline constexpr Duration kQueryPollTime = 500ms;

struct QueryFailure {
  static QueryFailure FromProto(const pb::QueryFailure& proto);
  void ToProto(pb::QueryFailure& proto) const;

  Error error;
  NodeId suspect{};        // A node without which the query might succeed.
  bool is_damage = false;  // It found a bad file, and is fetching a good one.
  bool is_other_release = false;
};

// Nodes run parts of queries and loads only for those that agree with them on this.
uint64_t WorkFormat();

// Calls again while the node seems alive and the answer is wanted. An error means that the node is
// lost to the query.
Task<Result<Message>> CallUntilLost(Services& services, NodeId node, Service service, Lane lane,
                                    Message request, const std::atomic<bool>* unwanted = nullptr);
QueryFailure LossOf(const Services& services, NodeId node);

}  // namespace colonnade::node
