#pragma once

#include "sql/plan/plan.h"

namespace colonnade::sql {

// Unnests the common shapes, which need no domain: those whose use of the `outer` columns can move
// up into the join or above it. Returns false, having changed nothing, for any other.
bool PullUpCorrelation(Plan& join, const SymbolSet& outer, SymbolTable& symbols);

}  // namespace colonnade::sql
