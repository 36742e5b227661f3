#pragma once

#include "base/result.h"
#include "sql/execute.h"
#include "sql/plan/plan.h"

namespace colonnade::sql::optimizer {

// Rewrites the plan into one that gives the same rows for less, using the snapshots' statistics.
Status Optimize(Query& query, const QueryContext& context);

}  // namespace colonnade::sql::optimizer
