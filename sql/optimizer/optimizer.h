#pragma once

#include "base/result.h"
#include "sql/optimizer/statistics.h"
#include "sql/plan/plan.h"
#include "sql/session.h"

// Rewrites a plan into one that gives the same rows for less, in two steps.
namespace colonnade::sql::optimizer {

// What needs no statistics. After it, each scan has its conditions and only the columns it needs.
Status Rewrite(Query& query, const Session& session);

bool HasJoin(const Plan& plan);
// Orders the joins. Without any, it estimates rows only if asked to, as statistics are not free.
void Arrange(Query& query, const Statistics& statistics, bool must_estimate);

}  // namespace colonnade::sql::optimizer
