#pragma once

#include "sql/optimizer/estimator.h"
#include "sql/plan/plan.h"

namespace colonnade::sql::optimizer {

// For an aggregate whose input has been planned. If that is a join, and one side of it has all the
// calls' arguments and many rows for each key, it groups that side first, so that far fewer rows
// are sent and joined. It tells whether it did, and has then estimated the whole plan.
bool GroupBeforeJoin(Plan& plan, Estimator& estimator);

}  // namespace colonnade::sql::optimizer
