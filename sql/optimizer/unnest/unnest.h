#pragma once

#include <cstdint>

#include "base/result.h"
#include "sql/plan/plan.h"

namespace colonnade::sql {

// Turns every dependent join into ordinary ones, so that a correlated subquery runs once for all
// outer rows. WITH queries that it adds are numbered from `next_cte`.
Status Unnest(Plan& plan, SymbolTable& symbols, uint32_t next_cte);

}  // namespace colonnade::sql
