#pragma once

#include <cstdint>

#include "base/result.h"
#include "sql/plan/plan.h"

namespace colonnade::sql {

// Unnests any dependent join. The left side becomes the WITH query `cte`. The distinct values of
// its `outer` columns, the domain, are joined in at the leaves of the right side, whose operations
// then treat each such value apart. The join matches the results to the left rows by those values.
Status JoinThroughDomain(Plan& join, const SymbolSet& outer, uint32_t cte, SymbolTable& symbols);

}  // namespace colonnade::sql
