#include "sql/optimizer/unnest/unnest.h"

#include <utility>

#include "base/work_meter.h"
#include "sql/limits.h"
#include "sql/optimizer/unnest/domain.h"
#include "sql/optimizer/unnest/pull_up.h"
#include "sql/optimizer/unnest/shapes.h"
#include "sql/plan/walk.h"

namespace colonnade::sql {
namespace {

bool UsesDefinitionOf(const Expr& expr, Operation& operation) {
  SymbolSet defined;
  ForEachDefinition(operation, [&](Symbol symbol) { defined.insert(symbol); });
  return UsesAny(expr, defined);
}

// Moves a condition to the left side of a dependent join, if there is one below that allows it. The
// right side then runs for fewer rows; once that left side is shared, nothing can be pushed into
// it.
bool SinkBelowDependentJoin(const ExprPtr& condition, Plan& plan) {
  if (UsesDefinitionOf(*condition, plan.operation)) return false;
  if (plan.as<op::Project>() || plan.as<op::Filter>())
    return SinkBelowDependentJoin(condition, plan.inputs[0]);
  const auto* join = plan.as<op::Join>();
  if (join == nullptr || join->kind == op::JoinKind::kRight || join->kind == op::JoinKind::kFull ||
      UsesAny(*condition, OutputSetOf(plan.inputs[1]))) {
    return false;
  }
  if (SinkBelowDependentJoin(condition, plan.inputs[0])) return true;
  if (!join->dependent || FreeSymbolsOf(plan.inputs[1]).empty()) return false;
  Plan& left = plan.inputs[0];
  if (!left.as<op::Filter>()) left = MakePlan(op::Filter{}, std::move(left));
  left.as<op::Filter>()->condition = MakeAnd({left.as<op::Filter>()->condition, condition});
  return true;
}

// From the bottom up: to an inner join, the columns of queries further out are just constants.
Status UnnestAll(Plan& plan, SymbolTable& symbols, uint32_t& next_cte) {
  if (auto* filter = plan.as<op::Filter>(); filter != nullptr && !filter->condition->is_volatile) {
    std::vector<ExprPtr> terms = ConjunctsOf(filter->condition);
    std::erase_if(
        terms, [&](const ExprPtr& term) { return SinkBelowDependentJoin(term, plan.inputs[0]); });
    filter->condition = MakeAnd(std::move(terms));
  }
  for (Plan& input : plan.inputs) TRY(UnnestAll(input, symbols, next_cte));
  auto* join = plan.as<op::Join>();
  if (join == nullptr || !std::exchange(join->dependent, false)) return Ok();
  TRY(WorkMeter::Check(symbols.size() * sizeof(Symbol)));
  SymbolSet outer = FreeSymbolsOf(plan.inputs[1]);
  const SymbolSet left = outer.empty() ? SymbolSet() : OutputSetOf(plan.inputs[0]);
  std::erase_if(outer, [&](Symbol symbol) { return !left.contains(symbol); });
  // In a branch of CASE even an uncorrelated subquery must not fail unless a row takes the branch.
  // The domain holds only such rows, while a condition that is pulled up sees them all.
  const bool is_guarded =
      (join->kind == op::JoinKind::kSingle || join->kind == op::JoinKind::kMark) &&
      join->condition != nullptr;
  const bool needs_domain = is_guarded && PlanMayFail(plan.inputs[1]);
  if (!needs_domain && (outer.empty() || PullUpCorrelation(plan, outer, symbols))) return Ok();
  if (symbols.size() > kMaxSymbols)
    return Error(sqlstate::kStatementTooComplex, "the query has too many correlated subqueries");
  const size_t before = symbols.size();
  TRY(JoinThroughDomain(plan, outer, next_cte++, symbols));
  WorkMeter::Hold((symbols.size() - before) * (sizeof(Symbol) + sizeof(std::string)));
  return Ok();
}

}  // namespace

Status Unnest(Plan& plan, SymbolTable& symbols, uint32_t next_cte) {
  return UnnestAll(plan, symbols, next_cte);
}

}  // namespace colonnade::sql
