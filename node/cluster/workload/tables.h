#pragma once

#include <vector>

#include "base/async/task.h"
#include "catalog/catalog.h"
#include "node/cluster/request_context.h"
#include "node/cluster/rows.h"
#include "sql/result_column.h"

// The system tables about the whole cluster's work. A node that does not answer has no rows.
namespace colonnade::node {

std::vector<sql::ResultColumn> QueryColumns();
Task<Rows> QueryRows(RequestContext& request, const catalog::Catalog& catalog);

std::vector<sql::ResultColumn> LoadColumns();
Task<Rows> LoadRows(RequestContext& request, const catalog::Catalog& catalog);

std::vector<sql::ResultColumn> RejectedColumns();
Task<Rows> RejectedRows(RequestContext& request, const catalog::Catalog& catalog);

std::vector<sql::ResultColumn> MemoryColumns();
Task<Rows> MemoryRows(RequestContext& request, const catalog::Catalog& catalog);

}  // namespace colonnade::node
