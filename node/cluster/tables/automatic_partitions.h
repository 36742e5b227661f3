#pragma once

#include "base/async/task.h"
#include "base/result.h"
#include "base/vector/batch.h"
#include "node/cluster/request_context.h"
#include "node/cluster/transactions/transaction.h"

namespace colonnade::node {

// Makes sure that each of the rows has a partition in the transaction's definition of the table.
// A table with an interval gets those that it lacks. Where possible they are committed at once and
// apart from the transaction, so that writers never conflict over them.
Task<Status> EnsurePartitions(RequestContext& request, Transaction& transaction, ObjectId table,
                              const Batch& rows);

}  // namespace colonnade::node
