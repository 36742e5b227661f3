#pragma once

#include "base/async/task.h"
#include "base/ids.h"
#include "base/result.h"
#include "node/cluster/request_context.h"
#include "node/cluster/transactions/transaction.h"

namespace colonnade::node {

// Repeats in each of the table's column groups what the transaction's parts did to the table after
// that version of its catalog.
Task<Status> FollowInColumnGroups(RequestContext& request, Transaction& transaction, ObjectId table,
                                  Version after);

}  // namespace colonnade::node
