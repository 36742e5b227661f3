#pragma once

#include <functional>

#include "base/async/task.h"
#include "base/result.h"
#include "node/cluster/request_context.h"
#include "node/cluster/transactions/transaction.h"
#include "sql/session.h"
#include "sql/table_work.h"

namespace colonnade::node {

// Does the work while others go on writing. Only for the last of their writes does it hold them
// back, with intents that last until the transaction ends. Before that it catches up for as long as
// `should_wait`, if given, says so.
Task<Status> RunTableWork(RequestContext& request, Transaction& transaction,
                          const sql::Session& session, const sql::TableWork& work,
                          std::function<Task<bool>()> should_wait = nullptr);

}  // namespace colonnade::node
