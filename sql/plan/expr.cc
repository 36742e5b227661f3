#include "sql/plan/expr.h"

#include <algorithm>
#include <array>
#include <limits>

#include "base/ids.h"
#include "base/vector/hash.h"
#include "base/work_meter.h"

namespace colonnade::sql {
namespace {

// Counts against the work that makes it.
struct MeteredExpr : Expr {
  explicit MeteredExpr(Expr expr) : Expr(std::move(expr)) { WorkMeter::Hold(Bytes()); }
  MeteredExpr(const MeteredExpr&) = delete;
  ~MeteredExpr() { WorkMeter::Drop(Bytes()); }

  size_t Bytes() const {
    constexpr size_t kAllocationBytes = 32;
    return sizeof(Expr) + kAllocationBytes + value.bytes().size() +
           arguments.size() * sizeof(ExprPtr) +
           (function == nullptr ? 0 : sizeof(BoundFunction) + kAllocationBytes);
  }
};

// Fills in what follows from the other fields.
ExprPtr Finish(Expr expr) {
  uint64_t own = 0;
  if (expr.is(Expr::Kind::kColumn)) own = expr.symbol.id;
  if (expr.is(Expr::Kind::kConstant)) own = std::hash<std::string>()(expr.value.bytes());
  if (expr.is(Expr::Kind::kCall)) own = std::hash<std::string>()(expr.function->function->name);
  expr.hash = CombineHashes(own, Raw(expr.kind) * 16 + Raw(expr.comparison));
  expr.is_volatile = expr.function && expr.function->volatility == Volatility::kVolatile;
  expr.depth = 1;
  uint64_t parts = 1;
  for (const ExprPtr& argument : expr.arguments) {
    expr.hash = CombineHashes(expr.hash, argument->hash);
    expr.is_volatile |= argument->is_volatile;
    expr.depth = std::max(expr.depth, argument->depth + 1);
    parts += argument->parts;
  }
  // Without this last mix, f(f(x)) would hash like x.
  expr.hash = CombineHashes(expr.hash, expr.depth);
  expr.parts = std::min<uint64_t>(parts, std::numeric_limits<uint32_t>::max());
  return std::make_shared<const MeteredExpr>(std::move(expr));
}

ExprPtr Make(Expr::Kind kind, Type type, std::vector<ExprPtr> arguments) {
  return Finish({.kind = kind, .type = type, .arguments = std::move(arguments)});
}

bool IsBoolean(const Expr& expr, bool truth) {
  return expr.is(Expr::Kind::kConstant) && expr.value == Value::Boolean(truth);
}

ExprPtr MakeConnective(Expr::Kind kind, std::vector<ExprPtr> terms) {
  const bool neutral = kind == Expr::Kind::kAnd;
  std::vector<ExprPtr> flat;
  for (ExprPtr& term : terms) {
    if (term == nullptr || IsBoolean(*term, neutral)) continue;
    if (term->is(kind)) {
      flat.insert(flat.end(), term->arguments.begin(), term->arguments.end());
    } else {
      flat.push_back(std::move(term));
    }
  }
  if (flat.empty()) return MakeConstant(Value::Boolean(neutral));
  return flat.size() == 1 ? flat[0] : Make(kind, TypeId::kBoolean, std::move(flat));
}

}  // namespace

ExprPtr MakeColumn(Symbol symbol) {
  return Finish({.kind = Expr::Kind::kColumn, .type = symbol.type, .symbol = symbol});
}

ExprPtr MakeConstant(Value value) {
  const Type type = value.type();
  return Finish({.kind = Expr::Kind::kConstant, .type = type, .value = std::move(value)});
}

ExprPtr MakeCall(BoundFunction function, std::vector<ExprPtr> arguments) {
  const Type type = function.result_type;
  return Finish({.kind = Expr::Kind::kCall,
                 .type = type,
                 .function = std::make_shared<const BoundFunction>(std::move(function)),
                 .arguments = std::move(arguments)});
}

ExprPtr MakeCompare(Comparison comparison, ExprPtr left, ExprPtr right) {
  CHECK(left->type.physical() == right->type.physical());
  return Finish({.kind = Expr::Kind::kCompare,
                 .comparison = comparison,
                 .type = TypeId::kBoolean,
                 .arguments = {std::move(left), std::move(right)}});
}

ExprPtr MakeAnd(std::vector<ExprPtr> terms) {
  return MakeConnective(Expr::Kind::kAnd, std::move(terms));
}

ExprPtr MakeOr(std::vector<ExprPtr> terms) {
  return MakeConnective(Expr::Kind::kOr, std::move(terms));
}

ExprPtr MakeNot(ExprPtr operand) {
  return Make(Expr::Kind::kNot, TypeId::kBoolean, {std::move(operand)});
}

ExprPtr MakeIsNull(ExprPtr operand) {
  return Make(Expr::Kind::kIsNull, TypeId::kBoolean, {std::move(operand)});
}

ExprPtr MakeIsTrue(ExprPtr operand) {
  return MakeCoalesce(TypeId::kBoolean, {std::move(operand), MakeConstant(Value::Boolean(false))});
}

ExprPtr MakeIn(ExprPtr operand, std::vector<ExprPtr> list) {
  list.insert(list.begin(), std::move(operand));
  return Make(Expr::Kind::kIn, TypeId::kBoolean, std::move(list));
}

ExprPtr MakeCase(Type type, std::vector<ExprPtr> arguments) {
  CHECK(arguments.size() % 2 == 1);
  return Make(Expr::Kind::kCase, type, std::move(arguments));
}

ExprPtr MakeCoalesce(Type type, std::vector<ExprPtr> arguments) {
  return Make(Expr::Kind::kCoalesce, type, std::move(arguments));
}

ExprPtr WithArguments(const Expr& expr, std::vector<ExprPtr> arguments) {
  if (expr.is(Expr::Kind::kAnd) || expr.is(Expr::Kind::kOr)) {
    return MakeConnective(expr.kind, std::move(arguments));
  }
  Expr copy = expr;
  copy.arguments = std::move(arguments);
  return Finish(std::move(copy));
}

bool Same(const Expr& a, const Expr& b) {
  if (&a == &b) return true;
  if (a.hash != b.hash || a.kind != b.kind || a.type != b.type) return false;
  if (a.comparison != b.comparison || a.symbol != b.symbol || a.value != b.value) return false;
  if (a.is(Expr::Kind::kCall) && *a.function != *b.function) return false;
  return std::ranges::equal(a.arguments, b.arguments,
                            [](const ExprPtr& x, const ExprPtr& y) { return Same(*x, *y); });
}

std::vector<ExprPtr> ConjunctsOf(const ExprPtr& condition) {
  if (condition == nullptr || IsBoolean(*condition, true)) return {};
  return condition->is(Expr::Kind::kAnd) ? condition->arguments : std::vector{condition};
}

ExprPtr Negation(const ExprPtr& condition) {
  using enum Comparison;
  constexpr std::array kOpposites = {kNotEqual,    kEqual, kGreaterOrEqual, kGreater,
                                     kLessOrEqual, kLess,  kDistinct,       kNotDistinct};
  const std::vector<ExprPtr>& parts = condition->arguments;
  if (condition->is(Expr::Kind::kNot)) return parts[0];
  if (!condition->is(Expr::Kind::kCompare)) return MakeNot(condition);
  return MakeCompare(kOpposites[Raw(condition->comparison)], parts[0], parts[1]);
}

Comparison Mirror(Comparison comparison) {
  switch (comparison) {
    case Comparison::kLess:
      return Comparison::kGreater;
    case Comparison::kLessOrEqual:
      return Comparison::kGreaterOrEqual;
    case Comparison::kGreater:
      return Comparison::kLess;
    case Comparison::kGreaterOrEqual:
      return Comparison::kLessOrEqual;
    default:
      return comparison;
  }
}

void CollectSymbols(const Expr& expr, SymbolSet& symbols) {
  if (expr.is(Expr::Kind::kColumn)) symbols.insert(expr.symbol);
  for (const ExprPtr& argument : expr.arguments) CollectSymbols(*argument, symbols);
}

SymbolSet SymbolsOf(const Expr& expr) {
  SymbolSet symbols;
  CollectSymbols(expr, symbols);
  return symbols;
}

bool UsesOnly(const Expr& expr, const SymbolSet& symbols) {
  if (expr.is(Expr::Kind::kColumn)) return symbols.contains(expr.symbol);
  return std::ranges::all_of(expr.arguments,
                             [&](const ExprPtr& part) { return UsesOnly(*part, symbols); });
}

bool UsesAny(const Expr& expr, const SymbolSet& symbols) {
  if (expr.is(Expr::Kind::kColumn)) return symbols.contains(expr.symbol);
  return std::ranges::any_of(expr.arguments,
                             [&](const ExprPtr& part) { return UsesAny(*part, symbols); });
}

ExprPtr Replace(const ExprPtr& expr, const std::function<ExprPtr(const ExprPtr&)>& replace) {
  if (ExprPtr replacement = replace(expr)) return replacement;
  std::vector<ExprPtr> arguments;
  arguments.reserve(expr->arguments.size());
  for (const ExprPtr& argument : expr->arguments) arguments.push_back(Replace(argument, replace));
  return arguments == expr->arguments ? expr : WithArguments(*expr, std::move(arguments));
}

ExprPtr Substitute(const ExprPtr& expr, const Substitution& substitution) {
  return Replace(expr, [&](const ExprPtr& part) -> ExprPtr {
    if (!part->is(Expr::Kind::kColumn)) return nullptr;
    const auto found = substitution.find(part->symbol);
    return found == substitution.end() ? nullptr : found->second;
  });
}

}  // namespace colonnade::sql
