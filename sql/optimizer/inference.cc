#include "sql/optimizer/inference.h"

#include <algorithm>

#include "sql/optimizer/passes.h"
#include "sql/plan/join_keys.h"
#include "sql/plan/walk.h"

namespace colonnade::sql::optimizer {
namespace {

using Kind = Expr::Kind;

bool BecomesNull(const Expr& expr, const SymbolSet& nulls) {
  const auto becomes_null = [&](const ExprPtr& part) { return BecomesNull(*part, nulls); };
  switch (expr.kind) {
    case Kind::kColumn:
      return nulls.contains(expr.symbol);
    case Kind::kCall:
      return expr.function->function->strict && std::ranges::any_of(expr.arguments, becomes_null);
    case Kind::kCompare:
      return expr.comparison < Comparison::kNotDistinct &&
             std::ranges::any_of(expr.arguments, becomes_null);
    case Kind::kNot:
    case Kind::kIn:
      return becomes_null(expr.arguments[0]);
    case Kind::kAnd:
    case Kind::kOr:
    case Kind::kCoalesce:
      return std::ranges::all_of(expr.arguments, becomes_null);
    default:
      return false;
  }
}

bool ComparesColumnWithConstants(const Expr& expr) {
  if (!expr.is(Kind::kCompare) && !expr.is(Kind::kIn)) return false;
  return expr.arguments[0]->is(Kind::kColumn) &&
         std::ranges::all_of(std::span(expr.arguments).subspan(1),
                             [](const ExprPtr& other) { return other->is(Kind::kConstant); });
}

bool IsUniqueOn(const Plan& plan, const SymbolSet& columns) {
  if (const auto* aggregate = plan.as<op::Aggregate>()) {
    return aggregate->grouping_sets.empty() &&
           std::ranges::all_of(aggregate->keys,
                               [&](const Assignment& key) { return columns.contains(key.symbol); });
  }
  if (const auto* values = plan.as<op::Values>())
    return values->ready.rows + values->rows.size() <= 1;
  if (const auto* limit = plan.as<op::Limit>();
      limit && limit->count && limit->count->value == Value::Bigint(1)) {
    return true;
  }
  return (plan.as<op::Project>() || plan.as<op::Filter>() || plan.as<op::Sort>() ||
          plan.as<op::Limit>()) &&
         IsUniqueOn(plan.inputs[0], columns);
}

}  // namespace

bool RejectsNulls(const Expr& condition, const SymbolSet& nulls) {
  const auto rejects = [&](const ExprPtr& part) { return RejectsNulls(*part, nulls); };
  if (condition.is(Kind::kAnd)) return std::ranges::any_of(condition.arguments, rejects);
  if (condition.is(Kind::kOr)) return std::ranges::all_of(condition.arguments, rejects);
  if (condition.is(Kind::kNot) && condition.arguments[0]->is(Kind::kIsNull)) {
    return BecomesNull(*condition.arguments[0]->arguments[0], nulls);
  }
  return BecomesNull(condition, nulls);
}

ExprPtr WeakenOr(const Expr& disjunction, const SymbolSet& columns) {
  if (!disjunction.is(Kind::kOr)) return nullptr;
  std::vector<ExprPtr> branches;
  for (const ExprPtr& branch : disjunction.arguments) {
    std::vector<ExprPtr> terms;
    for (const ExprPtr& term : ConjunctsOf(branch)) {
      const bool usable = UsesOnly(*term, columns) && !CanFail(*term);
      if (ExprPtr kept = usable ? term : WeakenOr(*term, columns)) terms.push_back(std::move(kept));
    }
    if (terms.empty()) return nullptr;
    branches.push_back(MakeAnd(std::move(terms)));
  }
  return MakeOr(std::move(branches));
}

std::vector<ExprPtr> CarryOver(std::span<const ExprPtr> facts, std::span<const ExprPtr> conditions,
                               const SymbolSet& columns) {
  std::vector<ExprPtr> carried;
  for (const ExprPtr& condition : conditions) {
    const std::optional<JoinKey> key = AsJoinKey(*condition, columns);
    if (!key || !key->left->is(Kind::kColumn) || !key->right->is(Kind::kColumn)) continue;
    for (const ExprPtr& fact : facts) {
      if (ComparesColumnWithConstants(*fact) && fact->arguments[0]->symbol == key->left->symbol &&
          key->left->type == key->right->type) {
        carried.push_back(Substitute(fact, {{key->left->symbol, key->right}}));
      }
    }
  }
  return carried;
}

bool HasOneMatchAtMost(const op::Join& join, const Plan& right) {
  const SymbolSet outputs = OutputSetOf(right);
  SymbolSet keys;
  for (const ExprPtr& condition : ConjunctsOf(join.condition)) {
    const std::optional<JoinKey> key = AsJoinKey(*condition, outputs);
    if (key && key->right->is(Kind::kColumn)) keys.insert(key->right->symbol);
  }
  return IsUniqueOn(right, keys);
}

}  // namespace colonnade::sql::optimizer
