#pragma once

#include <span>
#include <vector>

#include "sql/plan/plan.h"

// What follows from conditions and plans. Each answer may be weaker than the truth, never stronger.
namespace colonnade::sql::optimizer {

// Whether the condition cannot be true while all these columns are NULL.
bool RejectsNulls(const Expr& condition, const SymbolSet& nulls);

// A condition on these columns alone that holds wherever the OR does, or a null pointer.
ExprPtr WeakenOr(const Expr& disjunction, const SymbolSet& columns);

// Where the join's conditions say a = b, restates for b each of `facts` that compares a with
// constants. Only a `b` among `columns` counts.
std::vector<ExprPtr> CarryOver(std::span<const ExprPtr> facts, std::span<const ExprPtr> conditions,
                               const SymbolSet& columns);

// Whether at most one row of the join's right input can match a row of the left.
bool HasOneMatchAtMost(const op::Join& join, const Plan& right);

}  // namespace colonnade::sql::optimizer
