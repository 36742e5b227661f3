#include <algorithm>
#include <utility>

#include "base/types/composite.h"
#include "base/types/type_name.h"
#include "base/work_meter.h"
#include "sql/binder/binder.h"
#include "sql/limits.h"
#include "sql/optimizer/unnest/shapes.h"

namespace colonnade::sql {
namespace {

using Kind = ast::Expr::Kind;

bool IsRow(const ast::Expr* expr) { return expr->is(Kind::kRow); }

// Whether the operands are compared field by field, rather than as records.
bool AreRows(ast::ExprList operands) {
  return IsRow(operands[0]) && std::ranges::all_of(operands, [](const ast::Expr* operand) {
           return IsRow(operand) || operand->is(Kind::kSubquery);
         });
}

ExprPtr NegatedIf(bool negated, const ExprPtr& condition) {
  return negated ? Negation(condition) : condition;
}

// The elements of an array, if they are known before the query runs.
Result<std::optional<Exprs>> ElementsOf(const Expr& array) {
  if (array.is(Expr::Kind::kCall) && array.function->function->name == "array_value")
    return array.arguments;
  if (!array.is(Expr::Kind::kConstant)) return std::nullopt;
  const Type type = array.type.element();
  if (array.value.is_null()) return Exprs{MakeConstant(Value::Null(type))};
  Exprs elements;
  const ArrayView view(array.value.bytes());
  for (size_t i = 0; i < view.size(); ++i) {
    TRY(WorkMeter::Check());
    elements.push_back(MakeConstant(ValueOf(type, view[i])));
  }
  return elements;
}

// Whether the test is true for any row is ANY. ALL is that its opposite is true for none.
ExprPtr Opposite(const ExprPtr& test) {
  if (!test->is(Expr::Kind::kOr)) return Negation(test);
  Exprs terms;
  for (const ExprPtr& term : test->arguments) terms.push_back(Negation(term));
  return MakeAnd(std::move(terms));
}

bool YieldsOneRow(const Plan& plan) {
  if (plan.as<op::Project>()) return YieldsOneRow(plan.inputs[0]);
  const auto* aggregate = plan.as<op::Aggregate>();
  return aggregate != nullptr && aggregate->keys.empty() && !aggregate->set_number;
}

bool HasSubqueryThatMayFail(const Expr& expr, Subqueries& subqueries) {
  return std::ranges::any_of(SymbolsOf(expr), [&](Symbol symbol) {
    const Subqueries::Waiting* subquery = subqueries.Find(symbol);
    if (subquery == nullptr) return false;
    if (PlanMayFail(subquery->plan)) return true;
    if (!subquery->join.mark) return !YieldsOneRow(subquery->plan);
    const ExprPtr& test = subquery->join.mark_test;
    return test != nullptr &&
           (OperationMayFail(op::Filter{test}) || HasSubqueryThatMayFail(*test, subqueries));
  });
}

}  // namespace

Result<ExprPtr> Binder::BindConnective(const ast::Expr& expr, const Scope& scope) {
  if (expr.is(Kind::kNot)) return MakeNot(TRY(BindBoolean(*expr.args[0], scope, "NOT")));
  const bool is_and = expr.is(Kind::kAnd);
  Exprs terms;
  for (const ast::Expr* term : expr.args) {
    const size_t first = subqueries_.count();
    ExprPtr bound = TRY(BindBoolean(*term, scope, is_and ? "AND" : "OR"));
    // A subquery that cannot fail joins faster without a guard.
    if (first != subqueries_.count() && !terms.empty() && terms.size() <= kMaxPlanDepth &&
        ((!is_and && term->is(Kind::kOperator)) || HasSubqueryThatMayFail(*bound, subqueries_))) {
      const ExprPtr is_decided = MakeIsTrue(is_and ? MakeNot(MakeAnd(terms)) : MakeOr(terms));
      subqueries_.Guard(first, MakeNot(is_decided));
    }
    terms.push_back(std::move(bound));
  }
  return is_and ? MakeAnd(std::move(terms)) : MakeOr(std::move(terms));
}

Result<ExprPtr> Binder::BindOperator(const ast::Expr& expr, const Scope& scope) {
  if (expr.args.size() == 2 && AreRows(expr.args)) return BindComparison(expr, scope);
  Exprs operands = TRY(BindAll(expr.args, scope));
  if (expr.text == "@?" || (expr.text == "@@" && operands[0]->type.is(TypeId::kJsonb)))
    return JsonPathRefusal();
  return build_.Operator(expr.text, std::move(operands));
}

Result<Exprs> Binder::BindComparand(const ast::Expr& expr, bool as_row, const Scope& scope) {
  if (!as_row) return Exprs{TRY(BindExpr(expr, scope))};
  if (IsRow(&expr)) return BindRowFields(expr, scope);
  return AddScalarSubquery(TRY(BindSubquery(expr, scope)));
}

Result<ExprPtr> Binder::BindIs(const ast::Expr& expr, const Scope& scope) {
  const ast::Expr& operand = *expr.args[0];
  if (expr.text != "null") {
    const ExprPtr value = TRY(BindBoolean(operand, scope, "IS"));
    return NegatedIf(expr.negated, expr.text == "unknown"
                                       ? MakeIsNull(value)
                                       : MakeIsTrue(expr.text == "false" ? MakeNot(value) : value));
  }
  // A row is NULL if all its fields are, and NOT NULL if none is.
  const bool names_range = operand.is(Kind::kColumn) && operand.relation == nullptr &&
                           TRY(scope.FindColumn(operand.text)).column == nullptr &&
                           TRY(scope.FindRange({.name = operand.text})).range != nullptr;
  const bool is_row = names_range || operand.is(Kind::kStar) || IsRow(&operand);
  const NamedValues fields =
      is_row ? TRY(BindFieldsOf(operand, scope)) : NamedValues{{"", TRY(BindExpr(operand, scope))}};
  if (!is_row && fields[0].value->type.is(TypeId::kRecord)) {
    return Error(sqlstate::kFeatureNotSupported, "IS NULL on a computed record is not supported");
  }
  Exprs tests;
  for (const NamedValue& field : fields) {
    tests.push_back(NegatedIf(expr.negated, MakeIsNull(TRY(build_.TextIfUnknown(field.value)))));
  }
  return MakeAnd(std::move(tests));
}

// The forms whose operands may all be rows.
Result<ExprPtr> Binder::BindComparison(const ast::Expr& expr, const Scope& scope) {
  const bool as_rows = AreRows(expr.args);
  if (expr.is(Kind::kIn) && !as_rows) {
    const ExprPtr operand = TRY(BindExpr(*expr.args[0], scope));
    return NegatedIf(expr.negated,
                     TRY(build_.In(operand, TRY(BindAll(expr.args.subspan(1), scope)))));
  }
  std::vector<Exprs> sides;
  for (const ast::Expr* side : expr.args)
    sides.push_back(TRY(BindComparand(*side, as_rows, scope)));
  if (expr.is(Kind::kOperator)) return build_.CompareRows(expr.text, sides[0], sides[1]);
  if (expr.is(Kind::kIsDistinct))
    return NegatedIf(!expr.negated, TRY(build_.NotDistinct(sides[0], sides[1])));

  Exprs alternatives;
  for (size_t i = 1; i < (expr.is(Kind::kBetween) ? 2 : sides.size()); ++i) {
    if (expr.is(Kind::kIn)) {
      alternatives.push_back(TRY(build_.CompareRows("=", sides[0], sides[i])));
    } else {
      alternatives.push_back(MakeAnd({TRY(build_.CompareRows(">=", sides[0], sides[i])),
                                      TRY(build_.CompareRows("<=", sides[0], sides[3 - i]))}));
    }
  }
  return NegatedIf(expr.negated, MakeOr(std::move(alternatives)));
}

Result<ExprPtr> Binder::BindQuantified(const ast::Expr& expr, const Scope& scope) {
  const Exprs left = TRY(BindComparand(*expr.args[0], IsRow(expr.args[0]), scope));
  BoundQuery query = TRY(BindSubquery(expr, scope));
  if (query.columns.size() != left.size()) {
    return Error(sqlstate::kSyntaxError, "subquery has too {} columns",
                 query.columns.size() > left.size() ? "many" : "few");
  }
  Exprs right;
  for (const NamedValue& column : query.columns) right.push_back(column.value);
  const ExprPtr test = TRY(build_.CompareRows(expr.text, left, right));
  if (test->depth > kMaxBoundDepth) return TooDeep();  // BindExpr sees only the mark.
  const bool is_all = expr.is(Kind::kAll);
  return NegatedIf(is_all, AddMarkSubquery(std::move(query.plan), is_all ? Opposite(test) : test));
}

Result<ExprPtr> Binder::BindQuantifiedArray(const ast::Expr& expr, const Scope& scope) {
  const ExprPtr left = TRY(BindExpr(*expr.args[0], scope));
  ExprPtr array = TRY(BindExpr(*expr.args[1], scope));
  if (array->type.is(TypeId::kUnknown)) {
    array = TRY(
        build_.Cast(array, WithoutModifiers(TRY(build_.TextIfUnknown(left))->type).WithArray()));
  }
  if (!array->type.array) {
    return Error(sqlstate::kWrongObjectType,
                 "ANY and ALL need an array or a subquery on their right");
  }
  const bool is_all = expr.is(Kind::kAll);
  const Symbol element = symbols_.Add(array->type.element(), "element");
  const ExprPtr test =
      NegatedIf(is_all, TRY(build_.CompareRows(expr.text, {left}, {MakeColumn(element)})));

  if (const std::optional<Exprs> elements = TRY(ElementsOf(*array))) {
    Exprs terms;
    if (test->is(Expr::Kind::kCompare) && test->comparison == Comparison::kEqual &&
        !elements->empty()) {
      for (const ExprPtr& one : *elements)
        terms.push_back(TRY(build_.Cast(one, test->arguments[1]->type)));
      return NegatedIf(is_all, MakeIn(test->arguments[0], std::move(terms)));
    }
    for (const ExprPtr& one : *elements) {
      TRY(WorkMeter::Check(test->parts));
      terms.push_back(Substitute(test, {{element, one}}));
    }
    return NegatedIf(is_all, MakeOr(std::move(terms)));
  }
  if (!scope.block.clause.subqueries) {
    return Error(sqlstate::kFeatureNotSupported,
                 "ANY or ALL of a computed array is not supported in {}", scope.block.clause.name);
  }
  // A NULL array gives what an array of one NULL does.
  ArrayBuilder one_null;
  one_null.Add(std::nullopt);
  Exprs arguments = {MakeCoalesce(
      array->type, {array, MakeConstant(Value::OfBytes(array->type, one_null.Finish()))})};
  BoundFunction unnest = TRY(build_.Resolve("unnest", arguments));
  Plan elements = SingleRow();
  TRY(subqueries_.Stack(op::Expand{{{MakeCall(std::move(unnest), arguments), {element}}}},
                        elements));
  return NegatedIf(is_all, AddMarkSubquery(std::move(elements), test));
}

}  // namespace colonnade::sql
