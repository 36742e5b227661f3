#pragma once

#include "base/async/task.h"
#include "base/result.h"
#include "node/cluster/request_context.h"
#include "node/cluster/transactions/transaction.h"

namespace colonnade::node {

// Lets the transaction see the session's temporary schema, which it creates for the user if need
// be.
Task<Status> EnsureTemporarySchema(RequestContext& request, Transaction& transaction,
                                   const sql::Session& session);

}  // namespace colonnade::node
