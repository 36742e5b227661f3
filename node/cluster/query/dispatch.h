#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "base/async/task.h"
#include "node/cluster/query/calls.h"
#include "node/cluster/query/part_sink.h"
#include "node/cluster/query/survey.h"
#include "node/cluster/request_context.h"
#include "sql/distributed/fragment.h"
#include "sql/exec/measure.h"
#include "sql/execute.h"

namespace colonnade::node {

// One try at running a plan on its nodes.
struct Dispatch {
  // The nodes that make the result write it to this table, each under kPartsOfOneWriter of the ids.
  struct Append {
    ObjectId table{};
    catalog::PartId first_id;
  };
  struct Outcome {
    std::optional<QueryFailure> failure;
    uint64_t rows = 0;
    StagedParts parts;
    std::vector<sql::exec::Measures> measures;  // By site, if they were asked for.
  };

  const sql::distributed::DistributedPlan& plan;
  const Survey& survey;
  const catalog::Catalog& catalog;
  const sql::QueryContext& context;  // For this node's fragments. Its tables are not used.
  std::optional<Append> append;
  bool measures = false;
};

struct Crew;

// Event loop only.
class Attempt {
 public:
  // However it ends, the work is then being stopped on every node. Without an append, the result
  // goes to the sink.
  Task<Dispatch::Outcome> Run(RequestContext& request, const Dispatch& dispatch,
                              sql::RowSink& sink);
  // Makes the run fail soon.
  void Abandon();
  // The worker, if any, that is still reading tablets while all other nodes wait. One that has not
  // answered by the deadline is taken to be reading.
  Task<NodeId> FindLaggard(Instant deadline);

 private:
  std::shared_ptr<Crew> crew_;  // Once the workers are being started.
  bool is_abandoned_ = false;
};

}  // namespace colonnade::node
