#pragma once

#include "base/async/task.h"
#include "base/result.h"
#include "node/cluster/requests/request_context.h"
#include "sql/row_sink.h"
#include "tablet/table_snapshot.h"

namespace colonnade::node {

// Gives the sink every row of the snapshot, whole and in order, no faster than it takes them.
Task<Status> ScanInto(RequestContext& request, tablet::TableSnapshot rows, sql::RowSink& sink);

// Ends when the sink is not full.
Task<> WaitForRoom(Executor& executor, sql::RowSink& sink);

}  // namespace colonnade::node
