#include "sql/binder/expr_builder.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "base/types/type_name.h"
#include "base/work_meter.h"

namespace colonnade::sql {
namespace {

std::vector<Argument> Describe(std::span<const ExprPtr> exprs) {
  std::vector<Argument> arguments;
  arguments.reserve(exprs.size());
  for (const ExprPtr& expr : exprs)
    arguments.push_back({expr->type, IsConstant(expr) ? &expr->value : nullptr});
  return arguments;
}

std::optional<Comparison> ComparisonOf(std::string_view symbol) {
  static constexpr std::pair<std::string_view, Comparison> kSymbols[] = {
      {"=", Comparison::kEqual},   {"<>", Comparison::kNotEqual},
      {"<", Comparison::kLess},    {"<=", Comparison::kLessOrEqual},
      {">", Comparison::kGreater}, {">=", Comparison::kGreaterOrEqual}};
  for (const auto& [spelling, comparison] : kSymbols) {
    if (spelling == symbol) return comparison;
  }
  return std::nullopt;
}

// Binding must stay quick, so calls that can build a long string are left to the optimiser.
bool IsWorthFolding(const BoundFunction& function, const Exprs& arguments) {
  const std::string& name = function.function->name;
  return function.volatility != Volatility::kVolatile &&
         std::ranges::all_of(arguments, IsConstant) &&
         (function.result_type.physical() != Physical::kString || name == "cast" ||
          name == "array_value");
}

Status CheckSameWidth(const Exprs& left, const Exprs& right) {
  if (left.size() != right.size()) {
    return Error(sqlstate::kSyntaxError, "unequal number of entries in row expressions");
  }
  if (left.empty())
    return Error(sqlstate::kFeatureNotSupported, "cannot compare rows of zero length");
  return Ok();
}

}  // namespace

ExprPtr ExprBuilder::Literal(Value value, uint32_t position) {
  ExprPtr literal = MakeConstant(std::move(value));
  if (literal->type.is(TypeId::kUnknown)) literal_positions_[literal.get()] = position;
  return literal;
}

ExprPtr ExprBuilder::Placeholder(std::vector<Type>& types, size_t index) {
  ExprPtr placeholder = MakeConstant(Value::Null(types[index]));
  parameter_types_ = &types;
  placeholders_[placeholder] = index;
  return placeholder;
}

Result<ExprPtr> ExprBuilder::Cast(const ExprPtr& operand, Type type, CastContext context) {
  TRY(WorkMeter::Check());
  if (operand->type == type) return operand;
  if (IsConstant(operand) && operand->type.is(TypeId::kUnknown)) {
    if (const auto parameter = placeholders_.find(operand); parameter != placeholders_.end()) {
      Type& inferred = (*parameter_types_)[parameter->second];
      if (inferred.is(TypeId::kUnknown)) inferred = WithoutModifiers(type);
    }
    Result<Value> value = CastValue(operand->value, type, context, session_);
    if (!value.ok()) return value.error().At(literal_positions_[operand.get()]);
    if (readings_ != nullptr && !value->is_null())
      readings_->emplace(literal_positions_[operand.get()], *value);
    return MakeConstant(*std::move(value));
  }
  return Apply(TRY(ResolveCast(operand->type, type, context)), {operand});
}

Result<ExprPtr> ExprBuilder::Require(const ExprPtr& operand, Type type, std::string_view clause) {
  if (operand->type != type && !CanCast(operand->type, type, CastContext::kAssignment)) {
    return Error(sqlstate::kDatatypeMismatch, "argument of {} must be type {}, not type {}", clause,
                 TypeName(type), TypeName(operand->type));
  }
  return Cast(operand, type, CastContext::kAssignment);
}

Result<ExprPtr> ExprBuilder::TextIfUnknown(const ExprPtr& operand) {
  if (!operand->type.is(TypeId::kUnknown)) return operand;
  return Cast(operand, TypeId::kText);
}

Result<ExprPtr> ExprBuilder::Comparable(const ExprPtr& operand) {
  if (operand->type.id != TypeId::kJson) return TextIfUnknown(operand);
  return Error(sqlstate::kUndefinedFunction, "values of type {} cannot be compared",
               TypeName(operand->type))
      .WithHint("cast them to jsonb");
}

Result<Type> ExprBuilder::Unify(std::span<ExprPtr> branches, std::string_view construct) {
  const Type type = TRY(CommonType(Describe(branches), construct));
  for (ExprPtr& branch : branches) branch = TRY(Cast(branch, type));
  return type;
}

Status ExprBuilder::CastArguments(const BoundFunction& function, Exprs& arguments) {
  for (size_t i = 0; i < arguments.size(); ++i) {
    arguments[i] = TRY(Cast(arguments[i], function.argument_types[i]));
  }
  return Ok();
}

Result<BoundFunction> ExprBuilder::Resolve(std::string_view function, Exprs& arguments) {
  if (function == "array_agg" && arguments.size() == 1 && arguments[0]->type.array)
    return Error(sqlstate::kFeatureNotSupported, "arrays of arrays are not supported");
  BoundFunction bound = TRY(ResolveFunction(function, Describe(arguments)));
  TRY(CastArguments(bound, arguments));
  return bound;
}

Result<ExprPtr> ExprBuilder::Call(std::string_view function, Exprs arguments) {
  BoundFunction bound = TRY(Resolve(function, arguments));
  return Apply(std::move(bound), std::move(arguments));
}

ExprPtr ExprBuilder::Apply(BoundFunction function, Exprs arguments) {
  if (IsWorthFolding(function, arguments)) {
    std::vector<Value> values;
    values.reserve(arguments.size());
    for (const ExprPtr& argument : arguments) values.push_back(argument->value);
    // An error is raised only if a row comes to need the value.
    Result<Value> folded = function.Evaluate(values, session_);
    if (folded.ok()) return MakeConstant(*std::move(folded));
  }
  return MakeCall(std::move(function), std::move(arguments));
}

Result<ExprPtr> ExprBuilder::Operator(std::string_view symbol, Exprs operands) {
  BoundFunction bound = TRY(ResolveOperator(symbol, Describe(operands)));
  TRY(CastArguments(bound, operands));
  if (const auto comparison = ComparisonOf(symbol))
    return MakeCompare(*comparison, operands[0], operands[1]);
  return Apply(std::move(bound), std::move(operands));
}

Result<ExprPtr> ExprBuilder::CompareRows(std::string_view symbol, const Exprs& left,
                                         const Exprs& right) {
  TRY(CheckSameWidth(left, right));
  ExprPtr result = TRY(Operator(symbol, {left.back(), right.back()}));
  if (!result->type.is(TypeId::kBoolean)) {
    return Error(sqlstate::kDatatypeMismatch, "the operator {} must yield type boolean here",
                 symbol);
  }
  if (left.size() > 1 && !ComparisonOf(symbol)) {
    return Error(sqlstate::kFeatureNotSupported, "rows cannot be compared with the operator {}",
                 symbol);
  }
  for (size_t i = left.size() - 1; i-- > 0;) {
    const Exprs fields = {left[i], right[i]};
    if (symbol != "<>") result = MakeAnd({TRY(Operator("=", fields)), result});
    if (symbol != "=")
      result =
          MakeOr({TRY(Operator(symbol == "<>" ? symbol : symbol.substr(0, 1), fields)), result});
  }
  return result;
}

Result<ExprPtr> ExprBuilder::NotDistinct(const Exprs& left, const Exprs& right) {
  if (!left.empty() || !right.empty()) TRY(CheckSameWidth(left, right));
  const auto is_null_literal = [this](const ExprPtr& expr) {
    return expr->type.is(TypeId::kUnknown) && expr->value.is_null() &&
           !placeholders_.contains(expr);
  };
  Exprs terms;
  for (size_t i = 0; i < left.size(); ++i) {
    if (is_null_literal(left[i]) || is_null_literal(right[i])) {
      terms.push_back(
          MakeIsNull(TRY(TextIfUnknown(is_null_literal(left[i]) ? right[i] : left[i]))));
    } else {
      const ExprPtr equal = TRY(Operator("=", {left[i], right[i]}));
      terms.push_back(
          MakeCompare(Comparison::kNotDistinct, equal->arguments[0], equal->arguments[1]));
    }
  }
  return MakeAnd(std::move(terms));
}

// As in PostgreSQL, the constants take one type if they can, and the rest are compared one by one.
Result<ExprPtr> ExprBuilder::In(const ExprPtr& operand, Exprs list) {
  Exprs constants = {operand};
  std::ranges::copy_if(list, std::back_inserter(constants), IsConstant);
  Exprs terms;
  if (Result<Type> common = CommonType(Describe(constants), "IN");
      constants.size() > 2 && common.ok()) {
    constants.erase(constants.begin());
    // A column that needs no cast can be tested inside the scan.
    const auto fits = [&](const ExprPtr& constant) {
      const Result<ExprPtr> narrowed = Cast(constant, operand->type);
      return narrowed.ok() && IsConstant(*narrowed);
    };
    const auto is_integer = [](const ExprPtr& expr) { return IsInteger(expr->type); };
    if (is_integer(operand) && std::ranges::all_of(constants, is_integer) &&
        std::ranges::all_of(constants, fits)) {
      common = operand->type;
    }
    const BoundFunction equal =
        TRY(ResolveOperator("=", std::vector<Argument>{{*common}, {*common}}));
    for (ExprPtr& constant : constants)
      constant = TRY(Cast(TRY(Cast(constant, *common)), equal.argument_types[1]));
    terms.push_back(MakeIn(TRY(Cast(TRY(Cast(operand, *common)), equal.argument_types[0])),
                           std::move(constants)));
    std::erase_if(list, IsConstant);
  }
  for (const ExprPtr& item : list) terms.push_back(TRY(Operator("=", {operand, item})));
  return MakeOr(std::move(terms));
}

bool SameOrBothNull(const ExprPtr& a, const ExprPtr& b) {
  return a == nullptr || b == nullptr ? a == b : Same(*a, *b);
}

bool AllSame(const Exprs& a, const Exprs& b) { return std::ranges::equal(a, b, SameOrBothNull); }

}  // namespace colonnade::sql
