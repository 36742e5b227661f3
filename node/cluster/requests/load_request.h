#pragma once

#include "base/async/task.h"
#include "base/result.h"
#include "node/cluster/request.h"
#include "node/cluster/request_context.h"

namespace colonnade::node {

// Loads a file into a table as one transaction.
Task<Result<Response>> RunLoad(RequestContext& request, const LoadRequest& load,
                               sql::ByteSource& file);

}  // namespace colonnade::node
