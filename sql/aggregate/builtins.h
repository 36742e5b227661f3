#pragma once

#include "sql/function/registry.h"

namespace colonnade::sql {

void RegisterAggregates(FunctionRegistry& registry);

// Whether the aggregate needs WITHIN GROUP. Its last parameter is then what is ordered.
bool IsOrderedSet(const Function& function);

}  // namespace colonnade::sql
