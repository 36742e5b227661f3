#pragma once

#include <string>

#include "base/async/task.h"
#include "base/vector/batch.h"
#include "catalog/catalog.h"
#include "node/cluster/request_context.h"
#include "sql/statement.h"

namespace colonnade::node {

const sql::SystemTables& SystemTableColumns();

// The rows of one of those, as this node sees things now, that the role may see.
Task<Batch> ReadSystemTable(RequestContext& request, const catalog::Catalog& catalog,
                            const std::string& role, const std::string& name);

}  // namespace colonnade::node
