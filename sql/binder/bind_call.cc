#include <algorithm>
#include <utility>

#include "base/types/type_name.h"
#include "sql/aggregate/builtins.h"
#include "sql/binder/binder.h"
#include "sql/binder/suggest.h"
#include "sql/function/registry.h"
#include "sql/limits.h"
#include "sql/plan/walk.h"

namespace colonnade::sql {
namespace {

constexpr size_t kMaxGroupingArguments = 31;

// Finds the block that an aggregate belongs to: the innermost one whose columns it uses.
class OwnerFinder {
 public:
  explicit OwnerFinder(const Scope& scope) {
    for (const Scope* step = &scope; step != nullptr; step = step->outer) {
      marks_.emplace_back(&step->block, step->block.uses.size());
    }
  }

  // After the arguments are bound. Their columns no longer count as used outside an aggregate.
  Result<Block*> Claim(std::string_view what) const {
    auto mark = std::ranges::find_if(
        marks_, [](const auto& one) { return one.first->uses.size() > one.second; });
    if (mark == marks_.end()) mark = marks_.begin();
    Block& block = *mark->first;
    block.uses.resize(mark->second);
    if (block.clause.aggregates) return &block;
    return Error(sqlstate::kGroupingError, "{} are not allowed in {}", what, block.clause.name);
  }

 private:
  std::vector<std::pair<Block*, size_t>> marks_;
};

bool SameCall(const op::AggregateCall& a, const op::AggregateCall& b) {
  return *a.function == *b.function && a.distinct == b.distinct &&
         AllSame(a.arguments, b.arguments) && SameOrBothNull(a.filter, b.filter) &&
         SameKeys(a.order, b.order);
}

bool HasKind(std::string_view name, FunctionKind kind) {
  return std::ranges::any_of(FunctionRegistry::Get().Find(name),
                             [kind](const Function* function) { return function->kind == kind; });
}

Error WithSuggestion(const Error& error, std::string_view name) {
  if (!FunctionRegistry::Get().Find(name).empty()) return error;
  Suggestion suggestion(name);
  for (const Function& function : FunctionRegistry::Get().all()) suggestion.Consider(function.name);
  return suggestion.AddTo(error);
}

// Only make_interval's parameters have names, and each of them is zero by default.
Result<Exprs> PlaceNamedArguments(const ast::Expr& expr, const Exprs& written) {
  static constexpr std::string_view kParameters[] = {"years", "months", "weeks", "days",
                                                     "hours", "mins",   "secs"};
  const ast::List<ast::Name> names = expr.call->argument_names;
  if (expr.text != "make_interval") {
    return Error(sqlstate::kFeatureNotSupported, "named arguments are not supported for {}",
                 expr.text);
  }
  const size_t positional = written.size() - names.size();
  Exprs placed(written.begin(), written.begin() + positional);
  placed.resize(std::max(positional, std::size(kParameters)));
  for (size_t i = 0; i < names.size(); ++i) {
    const size_t place = std::ranges::find(kParameters, names[i].text) - kParameters;
    if (place == std::size(kParameters) || placed[place] != nullptr) {
      return Error(sqlstate::kUndefinedFunction, "make_interval has no further parameter \"{}\"",
                   names[i].text)
          .At(names[i].position);
    }
    placed[place] = written[positional + i];
  }
  std::ranges::replace(placed, ExprPtr(), MakeConstant(Value::Integer(0)));
  return placed;
}

// An aggregate that belongs to an outer block is computed there, so it cannot take the result of
// another from that block or from one in between.
Status CheckNotNested(const op::AggregateCall& call, const Scope& scope, const Block& owner,
                      Subqueries& subqueries) {
  if (&owner == &scope.block) return Ok();
  SymbolSet inputs;
  ForEachExpr(op::Aggregate{.calls = {call}},
              [&](const ExprPtr& part) { inputs.merge(subqueries.InputsOf(*part)); });
  for (const Scope* step = &scope; step != nullptr; step = step->outer) {
    if (step->block.AnyIsAggregate(inputs))
      return Error(sqlstate::kGroupingError, "aggregate function calls cannot be nested");
    if (&step->block == &owner) break;
  }
  return Ok();
}

}  // namespace

Error JsonPathRefusal() {
  return Error(sqlstate::kFeatureNotSupported, "jsonpath is not supported")
      .WithHint("use the operators ->, #> and @>, or jsonb_array_elements");
}

Status CheckCallCount(size_t count) {
  if (count < kMaxCallsOfOneKind) return Ok();
  return Error(sqlstate::kStatementTooComplex, "a SELECT can have at most {} such calls",
               kMaxCallsOfOneKind);
}

bool SameKeys(const std::vector<SortKey>& a, const std::vector<SortKey>& b) {
  return std::ranges::equal(a, b, [](const SortKey& x, const SortKey& y) {
    return x.descending == y.descending && x.nulls_first == y.nulls_first &&
           Same(*x.value, *y.value);
  });
}

Result<ExprPtr> Binder::BindCall(const ast::Expr& expr, const Scope& scope) {
  const ast::Call& call = *expr.call;
  if (expr.text.starts_with("jsonb_path_")) return JsonPathRefusal();
  const bool is_helper = call.schema == "information_schema" && expr.text.starts_with("_pg_");
  if (!call.schema.empty() && call.schema != "pg_catalog" && !is_helper) {
    TRY(GetSchema(call.schema, context_));
    return Error(sqlstate::kUndefinedFunction, "function {}.{} does not exist", call.schema,
                 expr.text);
  }
  if (call.over == nullptr && !HasKind(expr.text, FunctionKind::kAggregate))
    return BindScalarOrSetCall(expr, scope);
  const size_t first_subquery = subqueries_.count();
  Result<ExprPtr> result =
      call.over != nullptr ? BindWindowCall(expr, scope) : BindAggregate(expr, scope);
  subqueries_.Seal(first_subquery);
  return result;
}

Result<Exprs> Binder::BindArguments(const ast::Expr& expr, const Scope& scope) {
  Exprs arguments = TRY(BindAll(expr.args, scope));
  if (expr.call->argument_names.empty()) return arguments;
  return PlaceNamedArguments(expr, arguments);
}

Result<ExprPtr> Binder::BindScalarOrSetCall(const ast::Expr& expr, const Scope& scope) {
  const ast::Call& call = *expr.call;
  if (call.within_group && HasKind(expr.text, FunctionKind::kWindow)) {
    return Error(sqlstate::kFeatureNotSupported, "{} WITHIN GROUP is not supported", expr.text);
  }
  Exprs arguments = TRY(BindArguments(expr, scope));
  Result<BoundFunction> function = build_.Resolve(expr.text, arguments);
  if (!function.ok()) {
    if (function.error().code() != sqlstate::kUndefinedFunction) return function.error();
    // A type's name also casts to it: date(t).
    const Result<Type> type = FindType(expr.text);
    if (type.ok() && arguments.size() == 1 &&
        CanCast(arguments[0]->type, *type, CastContext::kExplicit)) {
      return build_.Cast(arguments[0], *type);
    }
    return WithSuggestion(function.error(), expr.text);
  }
  const FunctionKind kind = function->function->kind;
  if (kind == FunctionKind::kWindow) {
    return Error(sqlstate::kWrongObjectType, "window function {} requires an OVER clause",
                 expr.text);
  }
  if (call.star || call.distinct || call.filter != nullptr || !call.order_by.empty()) {
    return Error(sqlstate::kWrongObjectType, "{} is not an aggregate function", expr.text);
  }
  if (kind == FunctionKind::kScalar)
    return build_.Apply(*std::move(function), std::move(arguments));

  Block& block = scope.block;
  if (!block.clause.sets) {
    return Error(sqlstate::kFeatureNotSupported, "set-returning functions are not allowed in {}",
                 block.clause.name);
  }
  TRY(CheckCallCount(block.sets.size()));
  op::Expand::Call set;
  for (const ResultColumn& column : function->function->columns)
    set.symbols.push_back(symbols_.Add(column.type, column.name));
  if (set.symbols.empty())
    set.symbols = {symbols_.Add(function->result_type, std::string(expr.text))};
  set.call = MakeCall(*std::move(function), std::move(arguments));
  auto same = std::ranges::find_if(
      block.sets, [&](const op::Expand::Call& other) { return Same(*other.call, *set.call); });
  if (same == block.sets.end()) same = block.sets.insert(same, std::move(set));
  if (same->symbols.size() == 1) return MakeColumn(same->symbols[0]);
  Exprs fields;
  for (const Symbol symbol : same->symbols)
    fields.insert(fields.end(),
                  {MakeConstant(Value::Text(symbols_.name(symbol))), MakeColumn(symbol)});
  return build_.Call("named_row", std::move(fields));
}

Result<std::vector<SortKey>> Binder::BindSortKeys(ast::List<ast::SortItem> items,
                                                  const Scope& scope) {
  std::vector<SortKey> keys;
  for (const ast::SortItem& item : items) {
    keys.push_back({TRY(build_.Comparable(TRY(BindExpr(*item.expr, scope)))), item.descending,
                    item.nulls_first});
  }
  return keys;
}

// Also of a window call, whose parts may hold aggregates.
Result<op::AggregateCall> Binder::BindAggregateParts(const ast::Expr& expr, const Scope& scope) {
  const ast::Call& call = *expr.call;
  const bool is_window = call.over != nullptr;
  const Clause window_arguments{"the arguments of a window function",
                                scope.block.clause.aggregates};
  const InClause in_clause(scope.block, is_window ? window_arguments : kAggregateArguments);
  op::AggregateCall bound{.distinct = call.distinct};
  if (call.filter != nullptr) {
    const InClause in_filter(scope.block, {"FILTER"});
    bound.filter = TRY(BindBoolean(*call.filter, scope, "FILTER"));
  }
  size_t first_filtered = subqueries_.count();
  bound.arguments = TRY(BindArguments(expr, scope));
  if (call.within_group) first_filtered = subqueries_.count();  // Those belong to no row.
  bound.order = TRY(BindSortKeys(call.order_by, scope));
  if (bound.filter != nullptr) subqueries_.Guard(first_filtered, bound.filter);
  for (const SortKey& key : bound.order) {
    const auto is_key = [&](const ExprPtr& argument) { return Same(*argument, *key.value); };
    if (call.distinct && std::ranges::none_of(bound.arguments, is_key)) {
      return Error(
          sqlstate::kInvalidColumnReference,
          "in an aggregate with DISTINCT, ORDER BY expressions must appear in argument list");
    }
    if (call.within_group) bound.arguments.push_back(key.value);
  }

  Result<BoundFunction> function = build_.Resolve(expr.text, bound.arguments);
  if (!function.ok()) return WithSuggestion(function.error(), expr.text);
  const Function& overload = *function->function;
  const bool is_aggregate = overload.kind == FunctionKind::kAggregate;
  if (!is_aggregate && overload.kind != FunctionKind::kWindow) {
    return Error(sqlstate::kWrongObjectType, "{} is neither a window function nor an aggregate",
                 expr.text);
  }
  if ((is_aggregate && IsOrderedSet(overload)) != call.within_group) {
    return Error(sqlstate::kWrongObjectType, "{} {} WITHIN GROUP", expr.text,
                 call.within_group ? "cannot have" : "requires");
  }
  if (is_aggregate && bound.arguments.empty() && !call.star) {
    return Error(sqlstate::kWrongObjectType, "{}(*) must be used to call a parameterless aggregate",
                 expr.text);
  }
  if (call.within_group && bound.order.size() > 1) {
    return Error(sqlstate::kUndefinedFunction, "{} is ordered by only one expression", expr.text);
  }
  if (call.within_group) bound.order.back().value = bound.arguments.back();
  if (call.distinct) {
    for (const ExprPtr& argument : bound.arguments) TRY(build_.Comparable(argument));
  }
  bound.function = std::make_shared<const BoundFunction>(*std::move(function));
  return bound;
}

Result<ExprPtr> Binder::BindAggregate(const ast::Expr& expr, const Scope& scope) {
  const OwnerFinder owner(scope);
  op::AggregateCall call = TRY(BindAggregateParts(expr, scope));
  Block& block = *TRY(owner.Claim("aggregate functions"));
  TRY(CheckNotNested(call, scope, block, subqueries_));
  std::vector<op::AggregateCall>& calls = block.aggregates;
  const bool is_volatile = std::ranges::any_of(call.arguments, &Expr::is_volatile);
  const uint64_t hash = call.arguments.empty() ? 0 : call.arguments.front()->hash;
  for (auto [entry, end] = block.aggregate_places.equal_range(hash); entry != end; ++entry) {
    const op::AggregateCall& other = calls[entry->second];
    if (!is_volatile && SameCall(call, other)) return MakeColumn(other.symbol);
  }
  TRY(CheckCallCount(calls.size()));
  block.aggregate_places.emplace(hash, calls.size());
  call.symbol = symbols_.Add(call.function->result_type, std::string(expr.text));
  return MakeColumn(calls.emplace_back(std::move(call)).symbol);
}

Result<ExprPtr> Binder::BindGroupingCall(const ast::Expr& expr, const Scope& scope) {
  if (expr.args.size() > kMaxGroupingArguments) {
    return Error(sqlstate::kTooManyArguments, "GROUPING can have at most {} arguments",
                 kMaxGroupingArguments);
  }
  const OwnerFinder owner(scope);
  Exprs arguments = TRY(BindAll(expr.args, scope));
  std::vector<Block::GroupingCall>& calls = TRY(owner.Claim("grouping operations"))->groupings;
  for (const Block::GroupingCall& other : calls) {
    if (AllSame(arguments, other.arguments)) return MakeColumn(other.symbol);
  }
  TRY(CheckCallCount(calls.size()));
  calls.push_back(
      {symbols_.Add(TypeId::kInteger, "grouping"), std::move(arguments), expr.position});
  return MakeColumn(calls.back().symbol);
}

}  // namespace colonnade::sql
