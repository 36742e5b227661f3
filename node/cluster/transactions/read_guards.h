#pragma once

#include "base/async/task.h"
#include "base/result.h"
#include "node/cluster/request_context.h"
#include "node/cluster/transactions/transaction.h"
#include "sql/statement.h"

namespace colonnade::node {

// For SERIALIZABLE: adds what the statement is about to read to the transaction's footprints. That
// is a few keys where it names them, whether or not they have rows, and otherwise a whole table.
Task<Status> GuardReads(RequestContext& request, Transaction& transaction,
                        const sql::Statement& statement, const sql::Session& session);

}  // namespace colonnade::node
