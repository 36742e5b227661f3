#pragma once

#include <vector>

#include "sql/plan/plan.h"

// Small facts about plans, and small pieces of them.
namespace colonnade::sql {

bool Intersect(const SymbolSet& a, const SymbolSet& b);
bool OperationUses(const Operation& operation, const SymbolSet& symbols);
bool PlanUses(const Plan& plan, const SymbolSet& symbols);

// Whether some value could raise an error other than an overflow.
bool OperationMayFail(const Operation& operation);
bool PlanMayFail(const Plan& plan);

// The order that the plan's rows come in. Empty if they have none.
std::vector<SortKey> OrderOf(const Plan& plan);

// For an aggregate without keys that is about to be grouped and then outer-joined: the counts of a
// missing group are 0, and not NULL. Renames those calls, and returns what restores their symbols.
op::Project ZeroMissingCounts(op::Aggregate& aggregate, SymbolTable& symbols);

// Numbers the rows of each of the window's partitions.
Result<Symbol> AddRowNumber(op::Window window, Plan& plan, SymbolTable& symbols);

}  // namespace colonnade::sql
