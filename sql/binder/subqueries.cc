#include "sql/binder/subqueries.h"

#include <algorithm>
#include <utility>

#include "sql/binder/plan_building.h"
#include "sql/optimizer/unnest/shapes.h"
#include "sql/plan/walk.h"

namespace colonnade::sql {
namespace {

// Makes the operands of a mark's test that come from the outer row, and may fail, NULL unless the
// condition holds. They may become hash keys, which are computed for every row.
ExprPtr GuardOperands(const ExprPtr& test, const SymbolSet& inner, const ExprPtr& condition) {
  if (!OperationMayFail(op::Filter{test})) return test;
  if (!UsesAny(*test, inner))
    return MakeCase(test->type, {condition, test, MakeConstant(Value::Null(test->type))});
  std::vector<ExprPtr> arguments = test->arguments;
  for (ExprPtr& argument : arguments) argument = GuardOperands(argument, inner, condition);
  return WithArguments(*test, std::move(arguments));
}

// What the guards and tests of the expression's subqueries read.
void CollectJoinInputs(const Expr& expr, Subqueries& subqueries, SymbolSet& inputs) {
  for (SymbolSet waiting = SymbolsOf(expr); !waiting.empty();) {
    const Subqueries::Waiting* subquery = subqueries.Find(waiting.extract(waiting.begin()).value());
    if (subquery == nullptr) continue;
    ForEachExpr(subquery->join, [&](const ExprPtr& part) {
      for (const Symbol symbol : SymbolsOf(*part)) {
        if (inputs.insert(symbol).second) waiting.insert(symbol);
      }
    });
  }
}

}  // namespace

void Subqueries::Add(Waiting subquery, const Symbols& results) {
  subquery.join.dependent = true;  // Unnesting finds out whether it really is.
  for (const Symbol result : results) by_result_[result] = subqueries_.size();
  subqueries_.emplace_back(std::move(subquery));
}

Subqueries::Waiting* Subqueries::Find(Symbol result) {
  const auto found = by_result_.find(result);
  if (found == by_result_.end() || !subqueries_[found->second]) return nullptr;
  return &*subqueries_[found->second];
}

bool Subqueries::AnyIn(const Expr& expr) {
  return !subqueries_.empty() && std::ranges::any_of(SymbolsOf(expr), [this](Symbol symbol) {
    return Find(symbol) != nullptr;
  });
}

void Subqueries::Guard(size_t first, const ExprPtr& condition) {
  if (condition->is_volatile) return;
  for (size_t i = first; i < count(); ++i) {
    if (!subqueries_[i] || subqueries_[i]->is_sealed) continue;
    op::Join& join = subqueries_[i]->join;
    const Plan& plan = subqueries_[i]->plan;
    if (join.kind == op::JoinKind::kSingle || !FreeSymbolsOf(plan).empty() || PlanMayFail(plan))
      join.condition = MakeAnd({condition, join.condition});
    if (join.mark_test != nullptr)
      join.mark_test = GuardOperands(join.mark_test, OutputSetOf(plan), condition);
  }
}

void Subqueries::Seal(size_t first) {
  for (size_t i = first; i < count(); ++i) {
    if (subqueries_[i]) subqueries_[i]->is_sealed = true;
  }
}

Status Subqueries::Join(Symbol result, Plan& plan) {
  Waiting subquery = *std::exchange(subqueries_[by_result_.at(result)], std::nullopt);
  TRY(Attach(subquery.join.condition, plan));
  TRY(Attach(subquery.join.mark_test, plan));
  plan = MakePlan(std::move(subquery.join), std::move(plan), std::move(subquery.plan));
  return CheckSpine(plan);
}

Status Subqueries::Attach(const ExprPtr& expr, Plan& plan) {
  if (expr == nullptr || subqueries_.empty()) return Ok();
  for (const Symbol symbol : SymbolsOf(*expr)) {
    if (Find(symbol) != nullptr) TRY(Join(symbol, plan));
  }
  return Ok();
}

Status Subqueries::Stack(Operation operation, Plan& plan) {
  Status status;
  ForEachExpr(operation, [&](const ExprPtr& expr) {
    if (status.ok()) status = Attach(expr, plan);
  });
  TRY(status);
  plan = MakePlan(std::move(operation), std::move(plan));
  return CheckSpine(plan);
}

Status Subqueries::Filter(const ExprPtr& condition, Plan& plan) {
  std::vector<ExprPtr> plain;
  std::vector<ExprPtr> with_subqueries;
  for (const ExprPtr& term : ConjunctsOf(condition))
    (AnyIn(*term) ? with_subqueries : plain).push_back(term);
  if (!plain.empty()) TRY(Stack(op::Filter{MakeAnd(std::move(plain))}, plan));

  SymbolSet still_needed;  // A semi or anti join leaves no mark for a guard to read.
  for (const ExprPtr& term : with_subqueries) CollectJoinInputs(*term, *this, still_needed);
  for (const ExprPtr& term : with_subqueries) {
    const bool negated = term->is(Expr::Kind::kNot);
    const Expr& tested = negated ? *term->arguments[0] : *term;
    Waiting* subquery = tested.is(Expr::Kind::kColumn) ? Find(tested.symbol) : nullptr;
    if (subquery == nullptr || !subquery->join.mark || (negated && subquery->join.mark_test) ||
        still_needed.contains(tested.symbol)) {
      TRY(Stack(op::Filter{term}, plan));
      continue;
    }
    subquery->join = {.kind = negated ? op::JoinKind::kAnti : op::JoinKind::kSemi,
                      .condition = subquery->join.mark_test,
                      .dependent = true};
    TRY(Join(tested.symbol, plan));
  }
  return Ok();
}

SymbolSet Subqueries::InputsOf(const Expr& expr) {
  SymbolSet inputs;
  SymbolSet seen;
  for (SymbolSet waiting = SymbolsOf(expr); !waiting.empty();) {
    const Symbol symbol = waiting.extract(waiting.begin()).value();
    const Waiting* subquery = Find(symbol);
    if (subquery == nullptr) {
      inputs.insert(symbol);
    } else if (seen.insert(symbol).second) {
      inputs.merge(FreeSymbolsOf(subquery->plan));
      ForEachExpr(subquery->join, [&](const ExprPtr& part) { CollectSymbols(*part, waiting); });
    }
  }
  return inputs;
}

}  // namespace colonnade::sql
