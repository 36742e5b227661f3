#pragma once

#include <functional>

#include "base/async/task.h"
#include "base/result.h"
#include "node/cluster/query/dispatch.h"
#include "node/cluster/query/survey.h"
#include "node/cluster/request_context.h"
#include "sql/distributed/fragment.h"
#include "sql/execute.h"

namespace colonnade::node {

// A query, planned for the nodes that are there now.
struct Planned {
  sql::Query query;
  Survey survey;
  sql::distributed::DistributedPlan plan;
};

using PlanWithout = std::function<Task<Result<Planned>>(NodeId laggard)>;

// Runs a plan. If it waits for one node alone before it has made a row, a second plan runs beside
// it on other replicas. The first of them to make a row or to end gives the sink all of its rows.
Task<Dispatch::Outcome> RunRacing(RequestContext& request, const Dispatch& dispatch,
                                  const PlanWithout& plan_without, sql::RowSink& sink);

}  // namespace colonnade::node
