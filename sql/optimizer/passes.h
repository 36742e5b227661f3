#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "sql/function/function.h"
#include "sql/optimizer/statistics.h"
#include "sql/plan/plan.h"

// The optimiser's passes, in the order in which they run.
namespace colonnade::sql::optimizer {

// A CTE that is read once takes the place of its scan, and one that is not read is dropped.
void InlineCtes(Plan& plan);
// INTERSECT and EXCEPT become semi and anti joins.
Status LowerSetOperations(Plan& plan, SymbolTable& symbols);
// Folds constants, takes common factors out of OR, and drops columns that only rename others.
void Simplify(Query& query, FunctionContext& functions);
// Moves each condition as far down as it can go, and makes joins stricter where conditions allow.
void PushDownFilters(Plan& plan);
void PruneColumns(Query& query);
// Where all aggregates are of the same distinct values, finds those first, which is parallel.
void HoistDistinct(Plan& plan, SymbolTable& symbols);
// Orders joins, picks their build sides, and estimates the rows of every operation.
void PlanJoins(Query& query, const Statistics& statistics);
// Tells sorts how many rows are wanted, and computes columns only for the rows that a limit keeps.
void PushDownLimits(Plan& plan);

ExprPtr Simplify(const ExprPtr& expr, FunctionContext& functions);
// Whether some row might make it raise an error.
bool CanFail(const Expr& expr);

// Of a join whose inputs have their estimates.
void PickBuildSide(Plan& plan);

// Of a LIMIT or OFFSET, if it is known and of a usual size.
std::optional<uint64_t> ConstantCount(const ExprPtr& expr);

// The plan itself if there is no condition.
Plan Filtered(Plan plan, std::vector<ExprPtr> conditions);
// A null pointer if there is no condition.
ExprPtr Conjoin(std::vector<ExprPtr> conditions);
void ReplaceByInput(Plan& plan, size_t input = 0);
// Gives each of `names` the value of the column at its position in `columns`.
Substitution Aliases(const Symbols& names, const Symbols& columns);
op::Project Renaming(const Symbols& names, const Symbols& columns);

}  // namespace colonnade::sql::optimizer
