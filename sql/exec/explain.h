#pragma once

#include "base/vector/batch.h"
#include "sql/exec/compile/compiler.h"
#include "sql/plan/plan.h"

namespace colonnade::sql::exec {

// One text column with a row for each line. The profiles are null unless the query was run.
Batch Explain(const Query& query, const Profiles* profiles);

}  // namespace colonnade::sql::exec
