#pragma once

#include <cstdint>

#include "base/result.h"
#include "sql/plan/plan.h"

namespace colonnade::sql {

// Unnests any dependent join. The left side becomes the WITH query `cte`. The distinct values of
// its `outer` columns, the domain, are joined in at the leaves of the right side, whose operations
// then treat each such value apart. The join matches the results to the left rows by those values.
// Without outer columns, the domain tells only whether any left row can match, and goes below
// whatever may fail.
Status JoinThroughDomain(Plan& join, const SymbolSet& outer, uint32_t cte, SymbolTable& symbols);

}  // namespace colonnade::sql
