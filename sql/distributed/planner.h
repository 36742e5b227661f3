#pragma once

#include "sql/distributed/fragment.h"
#include "sql/distributed/placement.h"
#include "sql/optimizer/statistics.h"

namespace colonnade::sql::distributed {

struct PlanningOptions {
  Splitting splitting = Splitting::kWhereLarge;
  bool has_sinks_everywhere = false;  // The result may stay on the nodes that make it.
};

// Cuts an optimised query into fragments. It may add to the query's symbols. With
// Splitting::kWhereLarge, tables that the coordinator holds are split only if that saves more time
// than the network takes.
DistributedPlan Distribute(Query& query, const Layouts& layouts,
                           const optimizer::Statistics& statistics, PlanningOptions options);

}  // namespace colonnade::sql::distributed
