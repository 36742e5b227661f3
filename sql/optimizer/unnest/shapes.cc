#include "sql/optimizer/unnest/shapes.h"

#include <algorithm>
#include <utility>

#include "sql/function/resolve.h"
#include "sql/plan/walk.h"

namespace colonnade::sql {
namespace {

bool MayFailBesidesOverflow(const ExprPtr& expr) {
  if (expr->is(Expr::Kind::kCall)) {
    const std::string& name = expr->function->function->name;
    const bool widens =
        name == "cast" && CanCast(expr->arguments[0]->type, expr->type, CastContext::kImplicit);
    if (!widens && name != "+" && name != "-" && name != "*") return true;
  }
  return std::ranges::any_of(expr->arguments, MayFailBesidesOverflow);
}

}  // namespace

bool Intersect(const SymbolSet& a, const SymbolSet& b) {
  return std::ranges::any_of(a, [&](Symbol symbol) { return b.contains(symbol); });
}

bool OperationUses(const Operation& operation, const SymbolSet& symbols) {
  bool uses = false;
  ForEachExpr(operation, [&](const ExprPtr& expr) { uses = uses || UsesAny(*expr, symbols); });
  return uses;
}

bool PlanUses(const Plan& plan, const SymbolSet& symbols) {
  return OperationUses(plan.operation, symbols) ||
         std::ranges::any_of(plan.inputs,
                             [&](const Plan& input) { return PlanUses(input, symbols); });
}

bool OperationMayFail(const Operation& operation) {
  bool may_fail = false;
  ForEachExpr(operation,
              [&](const ExprPtr& expr) { may_fail = may_fail || MayFailBesidesOverflow(expr); });
  return may_fail;
}

bool PlanMayFail(const Plan& plan) {
  return OperationMayFail(plan.operation) || std::ranges::any_of(plan.inputs, PlanMayFail);
}

std::vector<SortKey> OrderOf(const Plan& plan) {
  if (const auto* sort = plan.as<op::Sort>()) return sort->keys;
  const bool keeps_order = plan.as<op::Project>() || plan.as<op::Limit>() ||
                           plan.as<op::Filter>() || plan.as<op::Expand>() || plan.as<op::With>();
  return keeps_order ? OrderOf(plan.inputs.back()) : std::vector<SortKey>();
}

op::Project ZeroMissingCounts(op::Aggregate& aggregate, SymbolTable& symbols) {
  op::Project project;
  for (op::AggregateCall& call : aggregate.calls) {
    const std::string& name = call.function->function->name;
    if (name != "count" && name != "regr_count" && name != "approx_count_distinct") continue;
    const Symbol count = std::exchange(call.symbol, symbols.AddLike(call.symbol));
    project.columns.push_back({count, MakeCoalesce(count.type, {MakeColumn(call.symbol),
                                                                MakeConstant(Value::Bigint(0))})});
  }
  return project;
}

Result<Symbol> AddRowNumber(op::Window window, Plan& plan, SymbolTable& symbols) {
  const Symbol number = symbols.Add(TypeId::kBigint, "row_number");
  window.calls.push_back(
      {number, std::make_shared<const BoundFunction>(TRY(ResolveFunction("row_number", {})))});
  plan = MakePlan(std::move(window), std::move(plan));
  return number;
}

}  // namespace colonnade::sql
