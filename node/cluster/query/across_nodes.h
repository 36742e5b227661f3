#pragma once

#include <cstdint>

#include "base/async/task.h"
#include "base/result.h"
#include "node/cluster/query/run_query.h"
#include "sql/execute.h"

namespace colonnade::node {

// A quick test that spares most small queries the planning of fragments.
bool SurelyRunsHere(RequestContext& request, const QueryRun& run);

// Plans the query's fragments and runs them, again without a node that is lost as long as the sink
// has had no row. The context has the system tables, and no others.
Task<Result<uint64_t>> RunAcrossNodes(RequestContext& request, QueryRun& run,
                                      const sql::QueryContext& context, sql::RowSink& sink);

}  // namespace colonnade::node
