#pragma once

#include <functional>
#include <span>

#include "sql/plan/plan.h"

// What every pass needs to know about an operation, without a case for each.
namespace colonnade::sql {

// The columns that the plan yields.
Symbols OutputsOf(const Plan& plan);
SymbolSet OutputSetOf(const Plan& plan);

// With the depths of its CTEs by number, a scan of one counts as that deep.
size_t DepthOf(const Plan& plan, std::span<const size_t> cte_depths = {});

// Each operation of the type, from the top down.
template <typename Op, typename SomePlan, typename Visit>
void ForEachOperation(SomePlan& plan, const Visit& visit) {
  if (auto* operation = plan.template as<Op>()) visit(*operation);
  for (auto& input : plan.inputs) ForEachOperation<Op>(input, visit);
}

// Each expression of the operation itself that is not null. The first may replace them.
void RewriteExprs(Operation& operation, const std::function<void(ExprPtr&)>& visit);
void ForEachExpr(const Operation& operation, const std::function<void(const ExprPtr&)>& visit);

// Whether one of its own expressions may give another value each time.
bool IsVolatile(const Operation& operation);
// Whether it may give other rows each time, by such an expression or by sampling.
bool IsVolatile(const Plan& plan);

// The symbols that the operation brings into being.
void ForEachDefinition(Operation& operation, const std::function<void(Symbol&)>& visit);
// The input columns that it names outside of expressions, as a union does.
void ForEachInputSymbol(Operation& operation, const std::function<void(Symbol&)>& visit);
void ForEachInputSymbol(const Operation& operation,
                        const std::function<void(const Symbol&)>& visit);

// The symbols that the plan uses and does not define: its correlation.
SymbolSet FreeSymbolsOf(const Plan& plan);

// A copy that defines new symbols. `renamed` gets the new column for each old one.
Plan CopyWithNewSymbols(const Plan& plan, SymbolTable& symbols, Substitution& renamed);

}  // namespace colonnade::sql
