#include <algorithm>
#include <charconv>
#include <utility>

#include "base/types/composite.h"
#include "base/types/interval.h"
#include "base/types/type_name.h"
#include "base/work_meter.h"
#include "sql/binder/binder.h"
#include "sql/exec/expr/evaluator.h"
#include "sql/limits.h"
#include "sql/parser/parse.h"

namespace colonnade::sql {
namespace {

using Kind = ast::Expr::Kind;

Status CheckSize(const Expr& expr) {
  if (expr.depth > kMaxBoundDepth) return TooDeep();
  if (expr.parts <= kMaxBoundParts) return WorkMeter::Check(expr.parts);
  return Error(sqlstate::kStatementTooComplex, "an expression has more than {} parts",
               kMaxBoundParts);
}

Result<ExprPtr> IntervalWithFields(const ExprPtr& operand, const ast::TypeName& type) {
  static constexpr std::string_view kFields[] = {"year", "month",  "day",
                                                 "hour", "minute", "second"};
  if (!operand->is(Expr::Kind::kConstant) || CategoryOf(operand->type) == TypeCategory::kTimespan ||
      operand->type.physical() != Physical::kString) {
    return Error(sqlstate::kFeatureNotSupported,
                 "an interval with fields is supported only for literals");
  }
  if (operand->value.is_null()) return operand;
  const auto field =
      static_cast<IntervalField>(std::ranges::find(kFields, type.last_field) - kFields);
  std::string text = operand->value.bytes();
  // Here '1:30' has no hours.
  if (type.first_field == "minute" && type.last_field == "second" &&
      std::ranges::count(text, ':') == 1) {
    text.insert(text.find_last_of(" +-", text.find(':')) + 1, "0:");
  }
  return MakeConstant(Value::Of(TypeId::kInterval, TRY(ParseInterval(text, field))));
}

// What PostgreSQL's `=` for these two types takes on its left.
Type NullIfType(Type left, Type right) {
  if (left.is(TypeId::kUnknown))
    left = right.is(TypeId::kUnknown) ? TypeId::kText : WithoutModifiers(right);
  if (left.is(TypeId::kVarchar)) return right.is(TypeId::kChar) ? TypeId::kChar : TypeId::kText;
  if (left.is(TypeId::kChar) && right.is(TypeId::kText)) return right;
  if (IsFloat(right) && !IsFloat(left)) return TypeId::kDouble;
  return IsInteger(left) && right.is(TypeId::kNumeric) ? TypeId::kNumeric : left;
}

// A set would expand for every row, whichever branch is taken.
Clause WithoutSets(Clause clause, std::string_view construct) {
  if (std::exchange(clause.sets, false)) clause.name = construct;
  return clause;
}

Error Misplaced(const ast::Expr& expr) {
  return Error(sqlstate::kSyntaxError, "{} is not allowed in this context",
               expr.is(Kind::kDefault) ? "DEFAULT" : "a grouping set");
}

}  // namespace

Result<ExprPtr> Binder::BindExpr(const ast::Expr& expr, const Scope& scope) {
  if (++depth_ > kMaxDepth) return TooDeep().At(expr.position);
  Result<ExprPtr> bound = BindNode(expr, scope);
  --depth_;
  const Status status = bound.ok() ? CheckSize(**bound) : bound.error();
  if (!status.ok()) return status.error().At(expr.position);
  return bound;
}

// Only dispatches, so that each level of an expression takes little of the stack.
Result<ExprPtr> Binder::BindNode(const ast::Expr& expr, const Scope& scope) {
  switch (expr.kind) {
    case Kind::kNull:
    case Kind::kBoolean:
    case Kind::kNumber:
    case Kind::kString:
    case Kind::kParameter:
      return BindLiteral(expr);
    case Kind::kColumn:
    case Kind::kStar:
    case Kind::kField:
    case Kind::kRow:
      return BindField(expr, scope);
    case Kind::kOperator:
      return BindOperator(expr, scope);
    case Kind::kAnd:
    case Kind::kOr:
    case Kind::kNot:
      return BindConnective(expr, scope);
    case Kind::kIs:
      return BindIs(expr, scope);
    case Kind::kIsDistinct:
    case Kind::kBetween:
    case Kind::kBetweenSymmetric:
    case Kind::kIn:
      return BindComparison(expr, scope);
    case Kind::kAny:
    case Kind::kAll:
      return expr.query != nullptr ? BindQuantified(expr, scope) : BindQuantifiedArray(expr, scope);
    case Kind::kSubquery:
    case Kind::kExists:
    case Kind::kArraySubquery:
      return BindSubqueryValue(expr, scope);
    case Kind::kCase:
      return BindCase(expr, scope);
    case Kind::kCast:
    case Kind::kTryCast:
    case Kind::kCollate:
      return BindCast(expr, scope);
    case Kind::kCall:
      return BindCall(expr, scope);
    case Kind::kCoalesce:
    case Kind::kGreatest:
    case Kind::kLeast:
      return BindCoalesce(expr, scope);
    case Kind::kNullIf:
      return BindNullIf(expr, scope);
    case Kind::kGrouping:
      return BindGroupingCall(expr, scope);
    case Kind::kArray:
      return BindArray(expr, scope, std::nullopt);
    case Kind::kSubscript:
    case Kind::kSlice:
      return BindSubscript(expr, scope);
    case Kind::kDefault:
    case Kind::kRollup:
    case Kind::kCube:
    case Kind::kGroupingSets:
      return Misplaced(expr);
  }
  UNREACHABLE();
}

Result<ExprPtr> Binder::BindLiteral(const ast::Expr& expr) {
  if (expr.is(Kind::kNull)) return MakeConstant(Value());
  if (expr.is(Kind::kBoolean)) return MakeConstant(Value::Boolean(expr.text == "true"));
  if (expr.is(Kind::kNumber)) return MakeConstant(TRY(NumberLiteral(expr.text)));
  if (expr.is(Kind::kString)) {
    return build_.Literal(Value::OfBytes(TypeId::kUnknown, std::string(expr.text)),
                          open_views_ > 0 ? 0 : expr.position);
  }
  size_t number = 0;
  std::from_chars(expr.text.begin(), expr.text.end(), number);
  std::vector<Type>* const types = context_.parameter_types;
  const size_t count = types != nullptr ? kMaxParameters : context_.parameters.size();
  if (number == 0 || number > count || !allows_parameters_) {
    return Error(sqlstate::kUndefinedParameter, "there is no parameter ${}", expr.text);
  }
  if (types == nullptr) return build_.Literal(context_.parameters[number - 1], expr.position);
  types->resize(std::max(types->size(), number));
  return build_.Placeholder(*types, number - 1);
}

Result<Value> Binder::Evaluate(const ast::Expr& expr, Type type, std::string_view clause) {
  Block block{.clause = {.name = clause, .subqueries = false}};
  const Result<ExprPtr> bound = build_.Require(TRY(BindExpr(expr, {block})), type, clause);
  if (!bound.ok()) return bound.error().At(expr.position);
  FunctionContext functions(context_.session);
  return exec::EvaluateScalar(*bound, functions);
}

Result<Exprs> Binder::BindAll(ast::ExprList exprs, const Scope& scope) {
  Exprs bound;
  bound.reserve(exprs.size());
  for (const ast::Expr* expr : exprs) bound.push_back(TRY(BindExpr(*expr, scope)));
  return bound;
}

Result<ExprPtr> Binder::BindBoolean(const ast::Expr& expr, const Scope& scope,
                                    std::string_view user) {
  Result<ExprPtr> condition = build_.Require(TRY(BindExpr(expr, scope)), TypeId::kBoolean, user);
  if (!condition.ok()) return condition.error().At(expr.position);
  return condition;
}

Result<ExprPtr> Binder::BindCondition(const ast::Expr& expr, const Scope& scope, Clause clause) {
  const InClause in_clause(scope.block, clause);
  if (!expr.is(Kind::kAnd)) return BindBoolean(expr, scope, clause.name);
  // These terms become filters and joins in any order, so they do not guard one another.
  Exprs terms;
  for (std::vector<const ast::Expr*> waiting = {&expr}; !waiting.empty();) {
    const ast::Expr& term = *waiting.back();
    waiting.pop_back();
    if (term.is(Kind::kAnd)) {
      waiting.insert(waiting.end(), term.args.rbegin(), term.args.rend());
    } else {
      terms.push_back(TRY(BindBoolean(term, scope, "AND")));
    }
  }
  ExprPtr all = MakeAnd(std::move(terms));
  if (const Status size = CheckSize(*all); !size.ok()) return size.error().At(expr.position);
  return all;
}

Result<ExprPtr> Binder::BindCast(const ast::Expr& expr, const Scope& scope) {
  const ast::Expr& written = *expr.args[0];
  const Type type = expr.type == nullptr ? Type() : TRY(GetType(*expr.type));
  if (expr.is(Kind::kCast) && written.is(Kind::kArray) && type.array)
    return BindArray(written, scope, type);
  ExprPtr operand = TRY(BindExpr(written, scope));
  if (expr.is(Kind::kCollate)) {
    TRY(CheckCollation(expr.text, operand->type));
    return operand;
  }
  if (!expr.type->last_field.empty()) operand = TRY(IntervalWithFields(operand, *expr.type));
  if (type.is(TypeId::kUnknown))
    return Error(sqlstate::kFeatureNotSupported, "a cast to unknown is not supported");
  if (expr.is(Kind::kCast)) return build_.Cast(operand, type);
  operand = TRY(build_.TextIfUnknown(operand));
  return build_.Apply(TRY(ResolveTryCast(operand->type, type)), {operand});
}

// `type` comes from a cast around the array.
Result<ExprPtr> Binder::BindArray(const ast::Expr& expr, const Scope& scope,
                                  std::optional<Type> type) {
  Exprs elements = TRY(BindAll(expr.args, scope));
  if (std::ranges::any_of(elements, [](const ExprPtr& element) { return element->type.array; })) {
    return Error(sqlstate::kFeatureNotSupported,
                 "arrays of more than one dimension are not supported");
  }
  if (elements.empty()) {
    if (type) return MakeConstant(Value::OfBytes(*type, ArrayBuilder().Finish()));
    return Error(sqlstate::kIndeterminateDatatype, "cannot determine type of empty array")
        .WithHint("cast it, as in ARRAY[]::integer[]");
  }
  if (!type) type = TRY(build_.Unify(elements, "ARRAY")).WithArray();
  for (ExprPtr& element : elements) element = TRY(build_.Cast(element, type->element()));
  return build_.Cast(TRY(build_.Call("array_value", std::move(elements))), *type);
}

Result<ExprPtr> Binder::BindSubscript(const ast::Expr& expr, const Scope& scope) {
  Exprs arguments = {TRY(BindExpr(*expr.args[0], scope))};
  const Type type = arguments[0]->type;
  if (!type.array &&
      !((type.is(TypeId::kJsonb) || type.is(TypeId::kName)) && expr.is(Kind::kSubscript))) {
    return Error(sqlstate::kDatatypeMismatch, "cannot subscript type {}", TypeName(type));
  }
  for (size_t i = 1; i < expr.args.size(); ++i) {
    const ExprPtr index = expr.args[i] != nullptr
                              ? TRY(BindExpr(*expr.args[i], scope))
                              : MakeConstant(Value::Integer(i == 1 ? 1 : INT32_MAX));
    arguments.push_back(TRY(type.is(TypeId::kJsonb)
                                ? build_.TextIfUnknown(index)
                                : build_.Require(index, TypeId::kInteger, "a subscript")));
  }
  if (type.is(TypeId::kName)) {
    // Its characters count from 0.
    const ExprPtr one = MakeConstant(Value::Integer(1));
    const ExprPtr place = TRY(build_.Operator("+", {arguments[1], one}));
    return build_.Cast(TRY(build_.Call("substr", {arguments[0], place, one})), TypeId::kSingleChar);
  }
  return build_.Call(expr.is(Kind::kSlice) ? "array_slice" : "subscript", std::move(arguments));
}

Result<ExprPtr> Binder::BindCase(const ast::Expr& expr, const Scope& scope) {
  const InClause in_clause(scope.block, WithoutSets(scope.block.clause, "CASE"));
  const ast::ExprList args = expr.args;
  const ExprPtr operand =
      args[0] == nullptr ? nullptr : TRY(build_.TextIfUnknown(TRY(BindExpr(*args[0], scope))));
  Exprs conditions;
  Exprs results = {MakeConstant(Value())};  // ELSE comes first, as it leads in picking the type.
  // Guards the subqueries from `first` on by the first conditions failing, and by one more holding.
  const auto guard = [&](size_t first, size_t failed, ExprPtr holds) {
    if (first == subqueries_.count() || failed > kMaxPlanDepth) return;
    Exprs terms;
    for (size_t i = 0; i < failed; ++i) terms.push_back(MakeNot(MakeIsTrue(conditions[i])));
    terms.push_back(std::move(holds));
    if (failed > 0 || terms.back() != nullptr) subqueries_.Guard(first, MakeAnd(std::move(terms)));
  };
  for (size_t i = 1; i + 1 < args.size(); i += 2) {
    size_t first = subqueries_.count();
    conditions.push_back(
        TRY(operand == nullptr ? BindBoolean(*args[i], scope, "CASE/WHEN")
                               : build_.Operator("=", {operand, TRY(BindExpr(*args[i], scope))})));
    guard(first, conditions.size() - 1, nullptr);
    first = subqueries_.count();
    results.push_back(TRY(BindExpr(*args[i + 1], scope)));
    guard(first, conditions.size() - 1, conditions.back());
  }
  if (args.back() != nullptr) {
    const size_t first = subqueries_.count();
    results[0] = TRY(BindExpr(*args.back(), scope));
    guard(first, conditions.size(), nullptr);
  }
  const Type type = TRY(build_.Unify(results, "CASE"));
  Exprs arguments;
  for (size_t i = 0; i < conditions.size(); ++i)
    arguments.insert(arguments.end(), {conditions[i], results[i + 1]});
  arguments.push_back(results[0]);
  return MakeCase(type, std::move(arguments));
}

Result<ExprPtr> Binder::BindCoalesce(const ast::Expr& expr, const Scope& scope) {
  const bool is_coalesce = expr.is(Kind::kCoalesce);
  const Clause clause = scope.block.clause;
  const InClause in_clause(scope.block, is_coalesce ? WithoutSets(clause, "COALESCE") : clause);
  Exprs values;
  for (const ast::Expr* arg : expr.args) {
    const size_t first = subqueries_.count();
    ExprPtr value = TRY(BindExpr(*arg, scope));
    if (is_coalesce && first != subqueries_.count() && !values.empty() &&
        values.size() <= kMaxPlanDepth) {
      Exprs all_null;
      for (const ExprPtr& earlier : values)
        all_null.push_back(MakeIsNull(TRY(build_.TextIfUnknown(earlier))));
      subqueries_.Guard(first, MakeAnd(std::move(all_null)));
    }
    values.push_back(std::move(value));
  }
  const Type type = TRY(build_.Unify(values, is_coalesce             ? "COALESCE"
                                             : expr.is(Kind::kLeast) ? "LEAST"
                                                                     : "GREATEST"));
  if (values.size() == 1) return values[0];
  if (is_coalesce) return MakeCoalesce(type, std::move(values));
  return build_.Call(expr.text, std::move(values));
}

Result<ExprPtr> Binder::BindNullIf(const ast::Expr& expr, const Scope& scope) {
  const Exprs operands = TRY(BindAll(expr.args, scope));
  const ExprPtr equal = TRY(build_.Operator("=", operands));
  const ExprPtr value =
      TRY(build_.Cast(operands[0], NullIfType(operands[0]->type, operands[1]->type)));
  return MakeCase(value->type, {equal, MakeConstant(Value::Null(value->type)), value});
}

}  // namespace colonnade::sql
