#pragma once

#include "sql/function/registry.h"

namespace colonnade::sql::aggregate {

inline constexpr FunctionTraits kAggregate = {.kind = FunctionKind::kAggregate};

// Leaves a numeric(p,s) argument as it is, rather than cast to the slower plain numeric.
Status KeepDecimal(BoundFunction& bound, std::span<const Argument> arguments);
Status CheckFraction(double fraction);

void RegisterCount(FunctionRegistry& registry);
void RegisterSums(FunctionRegistry& registry);
void RegisterExtremes(FunctionRegistry& registry);
void RegisterStatistics(FunctionRegistry& registry);
void RegisterLists(FunctionRegistry& registry);
void RegisterQuantiles(FunctionRegistry& registry);
void RegisterSketches(FunctionRegistry& registry);

}  // namespace colonnade::sql::aggregate
