#pragma once

#include "base/async/task.h"
#include "base/result.h"
#include "node/cluster/request.h"
#include "node/cluster/request_context.h"

namespace colonnade::node {

// Runs a request's statements as one transaction, and gives the sink the rows of the last. While
// the client has seen no row, a conflict makes it start again.
Task<Result<Response>> RunSql(RequestContext& request, const SqlRequest& sql, ResultSink& sink);

}  // namespace colonnade::node
