#pragma once

#include "base/async/task.h"
#include "base/result.h"
#include "base/vector/vector.h"
#include "node/cluster/requests/request_context.h"
#include "node/cluster/requests/transaction.h"

namespace colonnade::node {

// Gives the transaction a partition for each of these values, of a table that has an interval.
// They are committed at once and apart from it, so that writers never conflict over them.
Task<Status> MakePartitionsFor(RequestContext& request, Transaction& transaction, ObjectId table,
                               const Vector& values);

}  // namespace colonnade::node
