#pragma once

#include "base/async/task.h"
#include "base/result.h"
#include "node/cluster/request_context.h"
#include "node/cluster/requests/commands.h"
#include "node/cluster/transactions/transaction.h"
#include "sql/statement.h"

namespace colonnade::node::backup {

// BACKUP, RESTORE, VERIFY BACKUP or SHOW BACKUPS (docs/backup.md). A backup is of the transaction's
// snapshot, and a restore is whole or absent with its commit.
Task<Result<CommandAnswer>> RunBackupCommand(RequestContext& request, Transaction& transaction,
                                             const sql::Command& command);

}  // namespace colonnade::node::backup
