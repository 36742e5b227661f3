#pragma once

#include "base/async/task.h"
#include "node/cluster/query/part_sink.h"
#include "node/cluster/transactions/transaction.h"
#include "sql/load/upload.h"

namespace colonnade::node {

// Gives the sink the rows of all the files. With `spread_in`, large ones may instead be staged by
// other nodes for that transaction, which must then add the parts in `staged`.
Task<Result<sql::LoadSummary>> LoadFiles(RequestContext& request, const sql::LoadContext& context,
                                         const catalog::Table& table, sql::Upload& upload,
                                         sql::RowSink& sink, Transaction* spread_in,
                                         StagedParts& staged);

}  // namespace colonnade::node
