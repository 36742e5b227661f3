#pragma once

#include "catalog/catalog.h"
#include "node/cluster/workload/activity.h"
#include "sql/session.h"
#include "sql/statement.h"

namespace colonnade::node {

// At a glance, which may leave it unknown.
Demand GlanceAtDemand(const sql::Statement& statement, const catalog::Catalog& catalog);
// Little or much, from the optimiser's estimates. In doubt it is little, as a statement that
// turns out large counts as such from then on. For a compute thread.
Demand EstimateDemand(const sql::Statement& statement, const catalog::Catalog& catalog,
                      const sql::Session& session);

}  // namespace colonnade::node
