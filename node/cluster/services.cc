#include "node/cluster/services.h"

#include "node/cluster/data/data_plane.h"
#include "node/cluster/requests/open_transactions.h"
#include "node/cluster/transactions/shared_commits.h"
#include "node/cluster/transactions/turn_queue.h"

namespace colonnade::node {

Services::Services(Runtime node_runtime, size_t request_memory, Consensus& node_consensus,
                   tablet::PartStore& store)
    : runtime(node_runtime),
      consensus(node_consensus),
      memory(request_memory),
      data(std::make_unique<DataPlane>(runtime, consensus, store)),
      turns(std::make_unique<TurnQueue>()),
      shared_commits(std::make_unique<SharedCommits>(*this)),
      open_transactions(std::make_unique<OpenTransactions>(runtime.clock)) {}

Services::~Services() = default;

}  // namespace colonnade::node
