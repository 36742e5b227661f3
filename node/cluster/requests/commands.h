#pragma once

#include <string>
#include <vector>

#include "base/async/task.h"
#include "base/result.h"
#include "base/vector/batch.h"
#include "node/cluster/request_context.h"
#include "node/cluster/transactions/transaction.h"
#include "sql/statement.h"

namespace colonnade::node {

// No columns, for a command that returns no rows.
struct CommandAnswer {
  std::vector<sql::ResultColumn> columns;
  Batch rows;
  std::vector<std::string> warnings;
};

// BEGIN, COMMIT, ROLLBACK, SET TRANSACTION or one about a savepoint.
bool IsTransactionControl(const sql::Command& command);

// Carries out any other command: the operator's statements.
Task<Result<CommandAnswer>> RunCommand(RequestContext& request, Transaction& transaction,
                                       const sql::Command& command);

}  // namespace colonnade::node
