#pragma once

#include <span>
#include <string>

#include "sql/distributed/fragment.h"
#include "sql/distributed/placement.h"
#include "sql/exec/measure.h"

namespace colonnade::sql::distributed {

// A query that yields the answer to `explained`, whose plan was cut into `plan`. Names and measures
// are by site; there are no measures unless it was run.
Query ExplainFragments(const Query& explained, const DistributedPlan& plan, const Layouts& layouts,
                       std::span<const std::string> names,
                       std::span<const exec::Measures> measures);

}  // namespace colonnade::sql::distributed
