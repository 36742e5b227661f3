#include <algorithm>

#include "base/work_meter.h"
#include "sql/exec/expr/evaluator.h"
#include "sql/function/resolve.h"
#include "sql/optimizer/passes.h"
#include "sql/plan/walk.h"

namespace colonnade::sql::optimizer {
namespace {

using Kind = Expr::Kind;

bool IsNull(const ExprPtr& expr) { return IsConstant(expr) && expr->value.is_null(); }

bool Contains(const std::vector<ExprPtr>& exprs, const ExprPtr& sought) {
  return std::ranges::any_of(exprs, [&](const ExprPtr& expr) { return Same(*expr, *sought); });
}

// (a AND b) OR (a AND c) is a AND (b OR c), and `a` may be a join key. A factor that could fail
// stays behind whatever guards it.
ExprPtr FactorOr(const ExprPtr& expr) {
  constexpr size_t kMostToCompare = 1 << 16;
  std::vector<ExprPtr> common = ConjunctsOf(expr->arguments[0]);
  for (const ExprPtr& branch : expr->arguments) {
    const std::vector<ExprPtr> terms = ConjunctsOf(branch);
    if (common.size() * terms.size() > kMostToCompare) return expr;
    std::erase_if(common, [&](const ExprPtr& term) {
      return !Contains(terms, term) || (!Same(*term, *terms[0]) && CanFail(*term));
    });
    if (common.empty()) return expr;
  }
  std::vector<ExprPtr> branches;
  for (const ExprPtr& branch : expr->arguments) {
    std::vector<ExprPtr> terms = ConjunctsOf(branch);
    std::erase_if(terms, [&](const ExprPtr& term) { return Contains(common, term); });
    if (terms.empty()) return MakeAnd(std::move(common));
    branches.push_back(MakeAnd(std::move(terms)));
  }
  common.push_back(MakeOr(std::move(branches)));
  return MakeAnd(std::move(common));
}

ExprPtr SimplifyConnective(const ExprPtr& expr) {
  const Value deciding = Value::Boolean(expr->is(Kind::kOr));
  for (const ExprPtr& term : expr->arguments) {
    if (IsConstant(term) && term->value == deciding) return term;
  }
  return expr->is(Kind::kOr) && !expr->is_volatile ? FactorOr(expr) : expr;
}

ExprPtr SimplifyCompare(const ExprPtr& expr) {
  const ExprPtr& left = expr->arguments[0];
  const ExprPtr& right = expr->arguments[1];
  if (expr->comparison < Comparison::kNotDistinct && (IsNull(left) || IsNull(right))) {
    return MakeConstant(Value::Null(TypeId::kBoolean));
  }
  return IsConstant(left) && !IsConstant(right) ? MakeCompare(Mirror(expr->comparison), right, left)
                                                : expr;
}

ExprPtr SimplifyCase(const ExprPtr& expr) {
  std::vector<ExprPtr> kept;
  size_t i = 0;
  for (; i + 1 < expr->arguments.size(); i += 2) {
    const ExprPtr& condition = expr->arguments[i];
    if (!IsConstant(condition)) {
      kept.insert(kept.end(), {condition, expr->arguments[i + 1]});
    } else if (condition->value == Value::Boolean(true)) {
      ++i;
      break;
    }
  }
  kept.push_back(expr->arguments[i]);
  if (kept.size() == expr->arguments.size()) return expr;
  return kept.size() == 1 && kept[0]->type == expr->type ? kept[0] : MakeCase(expr->type, kept);
}

void SimplifyPlan(Plan& plan, Substitution& aliases, FunctionContext& functions) {
  for (Plan& input : plan.inputs) SimplifyPlan(input, aliases, functions);
  if (WorkMeter::MustStop()) return;
  RewriteExprs(plan.operation,
               [&](ExprPtr& expr) { expr = Simplify(Substitute(expr, aliases), functions); });
  ForEachInputSymbol(plan.operation, [&](Symbol& symbol) {
    if (aliases.contains(symbol)) symbol = aliases.at(symbol)->symbol;
  });
  if (auto* project = plan.as<op::Project>()) {
    std::erase_if(project->columns, [&](const Assignment& column) {
      return column.value->is(Kind::kColumn) && column.value->type == column.symbol.type &&
             aliases.emplace(column.symbol, column.value).second;
    });
    if (project->columns.empty()) ReplaceByInput(plan);
  }
}

}  // namespace

bool CanFail(const Expr& expr) {
  if (expr.is(Kind::kCall)) {
    // Widening casts are common in comparisons, and harmless.
    const Type from = expr.arguments.empty() ? Type() : expr.arguments[0]->type;
    const bool widens = expr.function->function->name == "cast" &&
                        CanCast(from, expr.type, CastContext::kImplicit) &&
                        !from.is(TypeId::kUnknown) && expr.type.precision < 0;
    if (!widens) return true;
  }
  return std::ranges::any_of(expr.arguments, [](const ExprPtr& part) { return CanFail(*part); });
}

ExprPtr Simplify(const ExprPtr& original, FunctionContext& functions) {
  if (WorkMeter::MustStop()) return original;
  std::vector<ExprPtr> arguments;
  for (const ExprPtr& argument : original->arguments) {
    arguments.push_back(Simplify(argument, functions));
  }
  const ExprPtr expr =
      arguments == original->arguments ? original : WithArguments(*original, std::move(arguments));
  if (expr->is(Kind::kColumn) || expr->is(Kind::kConstant)) return expr;

  const bool is_set = expr->function && expr->function->function->kind != FunctionKind::kScalar;
  if (!is_set && !expr->is_volatile && std::ranges::all_of(expr->arguments, IsConstant)) {
    // What fails is left to fail when a row reaches it, if one does.
    Result<Value> value = exec::EvaluateScalar(expr, functions);
    return value.ok() ? MakeConstant(std::move(*value)) : expr;
  }
  if (expr->is(Kind::kAnd) || expr->is(Kind::kOr)) return SimplifyConnective(expr);
  if (expr->is(Kind::kNot)) {
    const ExprPtr& operand = expr->arguments[0];
    return operand->is(Kind::kNot) || operand->is(Kind::kCompare) ? Negation(operand) : expr;
  }
  if (expr->is(Kind::kCompare)) return SimplifyCompare(expr);
  if (expr->is(Kind::kCase)) return SimplifyCase(expr);
  return expr;
}

void Simplify(Query& query, FunctionContext& functions) {
  Substitution aliases;
  SimplifyPlan(query.plan, aliases, functions);
  for (Symbol& output : query.outputs) {
    if (aliases.contains(output)) output = aliases.at(output)->symbol;
  }
}

}  // namespace colonnade::sql::optimizer
