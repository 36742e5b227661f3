#pragma once

#include <vector>

#include "base/async/task.h"
#include "base/result.h"
#include "node/cluster/request_context.h"
#include "sql/row_sink.h"
#include "tablet/table_snapshot.h"

namespace colonnade::node {

// Gives the sink the rows of the snapshot in order, no faster than it takes them. They have these
// columns, or else all of the table's.
Task<Status> ScanInto(RequestContext& request, tablet::TableSnapshot rows, sql::RowSink& sink,
                      std::vector<ColumnId> columns = {});

// Ends when the sink is not full.
Task<> WaitForRoom(Executor& executor, sql::RowSink& sink);

}  // namespace colonnade::node
