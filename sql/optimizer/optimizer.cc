#include "sql/optimizer/optimizer.h"

#include <algorithm>

#include "base/work_meter.h"
#include "sql/optimizer/passes.h"

namespace colonnade::sql::optimizer {

bool HasJoin(const Plan& plan) {
  return plan.as<op::Join>() != nullptr || std::ranges::any_of(plan.inputs, HasJoin);
}

Status Rewrite(Query& query, const Session& session) {
  FunctionContext functions(session);
  InlineCtes(query.plan);
  TRY(LowerSetOperations(query.plan, query.symbols));
  Simplify(query, functions);
  PushDownFilters(query.plan);
  Simplify(query, functions);
  TRY(WorkMeter::Check());  // The passes above end early if it fails.
  PruneColumns(query);
  HoistDistinct(query.plan, query.symbols);
  return Ok();
}

void Arrange(Query& query, const Statistics& statistics, bool must_estimate) {
  if (must_estimate || HasJoin(query.plan)) PlanJoins(query, statistics);
  PushDownLimits(query.plan);
}

Plan Filtered(Plan plan, std::vector<ExprPtr> conditions) {
  ExprPtr condition = Conjoin(std::move(conditions));
  if (condition == nullptr) return plan;
  return MakePlan(op::Filter{std::move(condition)}, std::move(plan));
}

ExprPtr Conjoin(std::vector<ExprPtr> conditions) {
  ExprPtr all = MakeAnd(std::move(conditions));
  return ConjunctsOf(all).empty() ? nullptr : all;
}

void ReplaceByInput(Plan& plan, size_t input) {
  Plan kept = std::move(plan.inputs[input]);
  plan = std::move(kept);
}

Substitution Aliases(const Symbols& names, const Symbols& columns) {
  Substitution aliases;
  for (size_t i = 0; i < names.size(); ++i) aliases[names[i]] = MakeColumn(columns[i]);
  return aliases;
}

op::Project Renaming(const Symbols& names, const Symbols& columns) {
  op::Project project;
  for (const auto& [name, column] : Aliases(names, columns))
    project.columns.push_back({name, column});
  return project;
}

}  // namespace colonnade::sql::optimizer
