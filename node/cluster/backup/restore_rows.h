#pragma once

#include "base/async/task.h"
#include "base/result.h"
#include "catalog/catalog.h"
#include "node/cluster/backup/folder.h"
#include "node/cluster/backup/restore_definitions.h"
#include "node/cluster/request_context.h"
#include "node/cluster/transactions/transaction.h"

namespace colonnade::node::backup {

// Reads every byte of the parts that `saved` lists.
Task<Status> CheckParts(const RequestContext& request, const Folder& folder,
                        const catalog::Catalog& saved);

// Writes the live rows of the saved tables to the new ones, as a load would. So they get this
// cluster's row ids and version, which the saved parts, being immutable, could not.
Task<Status> RestoreRows(RequestContext& request, Transaction& transaction, const Folder& folder,
                         const catalog::Catalog& saved, const NewIds& ids);

}  // namespace colonnade::node::backup
