#include "node/cluster/services.h"

#include "node/cluster/data/data_plane.h"
#include "node/cluster/loads/file_service.h"
#include "node/cluster/query/query_service.h"
#include "node/cluster/requests/open_transactions.h"
#include "node/cluster/tables/sequence_stocks.h"
#include "node/cluster/tables/table_keeper.h"
#include "node/cluster/transactions/shared_commits.h"
#include "node/cluster/transactions/turn_queue.h"
#include "node/cluster/workload/roll_call.h"
#include "node/cluster/workload/workload.h"

namespace colonnade::node {

Services::Services(Runtime node_runtime, size_t memory_limit, Consensus& node_consensus,
                   tablet::PartStore& store)
    : runtime(node_runtime),
      consensus(node_consensus),
      workload(std::make_unique<Workload>(runtime, consensus, store, memory_limit)),
      memory(workload->budget().memory()),
      roll_call(std::make_unique<RollCall>(runtime, consensus, *workload)),
      data(std::make_unique<DataPlane>(runtime, consensus, store, memory)),
      queries(std::make_unique<QueryService>(*this)),
      files(std::make_unique<FileService>(*this)),
      turns(std::make_unique<TurnQueue>()),
      shared_commits(std::make_unique<SharedCommits>(*this)),
      open_transactions(std::make_unique<OpenTransactions>(runtime.clock)),
      sequences(std::make_unique<SequenceStocks>(runtime, consensus, data->committer)),
      table_keeper(std::make_unique<TableKeeper>(*this)) {}

Services::~Services() = default;

}  // namespace colonnade::node
