#include <algorithm>
#include <utility>

#include "sql/binder/select_state.h"
#include "sql/optimizer/unnest/shapes.h"

namespace colonnade::sql {
namespace {

bool IsPlain(const Expr& expr) {
  return expr.is(Expr::Kind::kColumn) || expr.is(Expr::Kind::kConstant);
}

bool UsesColumns(const ExprPtr& expr) { return expr != nullptr && !SymbolsOf(*expr).empty(); }

}  // namespace

Result<BoundQuery> Binder::PlanSelect(SelectState& state, Block& block) {
  Plan& plan = state.query.plan;
  NamedValues& columns = state.query.columns;
  TRY(subqueries_.Filter(state.having, plan));
  for (Operation& window : block.windows) TRY(subqueries_.Stack(std::move(window), plan));
  if (state.qualify != nullptr) TRY(subqueries_.Stack(op::Filter{state.qualify}, plan));

  // Sets expand after the sort if they can, so that each row's elements stay together, in order.
  SymbolSet postponed;
  for (const op::Expand::Call& set : block.sets)
    postponed.insert(set.symbols.begin(), set.symbols.end());
  const bool limits_by_rank =
      state.with_ties || UsesColumns(state.limit) || UsesColumns(state.offset);
  const auto needs_sets = [&](const ExprPtr& expr) {
    return !postponed.empty() && Intersect(subqueries_.InputsOf(*expr), postponed);
  };
  const auto has_subquery = [&](const ExprPtr& expr) { return subqueries_.AnyIn(*expr); };
  if (state.order.empty() || state.distinct || !state.distinct_on.empty() || limits_by_rank ||
      std::ranges::any_of(state.order, needs_sets, &SortKey::value) ||
      std::ranges::any_of(columns, has_subquery, &NamedValue::value) ||
      std::ranges::any_of(block.sets, has_subquery, &op::Expand::Call::call)) {
    TRY(PlanSets(std::exchange(block.sets, {}), plan));
    postponed.clear();
  }
  for (const NamedValue& column : columns) TRY(subqueries_.Attach(column.value, plan));

  if (!state.order.empty()) TRY(PlanSortKeys(state, postponed));
  TRY(PlanDistinct(state));
  if (limits_by_rank) TRY(PlanLimitByRank(state));
  if (!state.order.empty()) plan = MakePlan(op::Sort{state.order}, std::move(plan));
  TRY(PlanSets(std::move(block.sets), plan));
  if (state.limit || state.offset)
    plan = MakePlan(op::Limit{state.limit, state.offset}, std::move(plan));

  op::Project project;
  for (NamedValue& column : columns) {
    if (IsPlain(*column.value)) continue;
    const Symbol symbol = symbols_.Add(column.value->type, column.name);
    project.columns.push_back({symbol, std::exchange(column.value, MakeColumn(symbol))});
  }
  if (!project.columns.empty()) plan = MakePlan(std::move(project), std::move(plan));
  return std::move(state.query);
}

// Calls run side by side, but after those that their arguments hold.
Status Binder::PlanSets(std::vector<op::Expand::Call> calls, Plan& plan) {
  while (!calls.empty()) {
    SymbolSet waiting;
    for (const op::Expand::Call& call : calls)
      waiting.insert(call.symbols.begin(), call.symbols.end());
    op::Expand expand;
    for (op::Expand::Call& call : std::exchange(calls, {})) {
      const bool waits = Intersect(subqueries_.InputsOf(*call.call), waiting);
      (waits ? calls : expand.calls).push_back(std::move(call));
    }
    TRY(subqueries_.Stack(std::move(expand), plan));
  }
  return Ok();
}

// Computes the select list and the keys ahead of the sort, and what is in both only once.
Status Binder::PlanSortKeys(SelectState& state, const SymbolSet& postponed) {
  op::Project project;
  const auto compute = [&](ExprPtr& value, const std::string& name, bool may_share) {
    if (IsPlain(*value) || UsesAny(*value, postponed)) return;
    auto same = std::ranges::find_if(project.columns, [&](const Assignment& other) {
      return may_share && Same(*other.value, *value);
    });
    if (same == project.columns.end())
      same = project.columns.insert(same, {symbols_.Add(value->type, name), value});
    value = MakeColumn(same->symbol);
  };
  for (NamedValue& column : state.query.columns)
    compute(column.value, column.name, !column.value->is_volatile);
  for (SortKey& key : state.order) compute(key.value, "key", true);
  for (ExprPtr& key : state.distinct_on) compute(key, "key", true);
  for (const SortKey& key : state.order) TRY(subqueries_.Attach(key.value, state.query.plan));
  return project.columns.empty() ? Ok() : subqueries_.Stack(std::move(project), state.query.plan);
}

Status Binder::PlanDistinct(SelectState& state) {
  BoundQuery& query = state.query;
  if (state.distinct) {
    const NamedValues before = query.columns;
    RemoveDuplicates(query, symbols_);
    for (SortKey& key : state.order) {
      const auto same = std::ranges::find_if(
          before, [&](const NamedValue& column) { return Same(*column.value, *key.value); });
      key.value = query.columns[same - before.begin()].value;
    }
  }
  if (state.distinct_on.empty()) return Ok();
  op::Window window{.partition = state.distinct_on};
  for (const SortKey& key : state.order) {
    const auto is_key = [&](const ExprPtr& other) { return Same(*other, *key.value); };
    if (std::ranges::none_of(state.distinct_on, is_key)) window.order.push_back(key);
  }
  const ExprPtr number = TRY(PlanRank("row_number", std::move(window), query.plan));
  return subqueries_.Stack(
      op::Filter{MakeCompare(Comparison::kEqual, number, MakeConstant(Value::Bigint(1)))},
      query.plan);
}

// For WITH TIES, and for a limit that is not known before the query runs.
Status Binder::PlanLimitByRank(SelectState& state) {
  Plan& plan = state.query.plan;
  const ExprPtr zero = MakeConstant(Value::Bigint(0));
  const ExprPtr limit = std::exchange(state.limit, nullptr);
  const ExprPtr offset =
      state.offset ? MakeCoalesce(TypeId::kBigint, {std::exchange(state.offset, nullptr), zero})
                   : zero;
  const ExprPtr number = TRY(PlanRank("row_number", {.order = state.order}, plan));
  op::Check check{{{MakeCompare(Comparison::kGreaterOrEqual, offset, zero),
                    Error(sqlstate::kInvalidOffset, "OFFSET must not be negative")}}};
  Exprs kept = {MakeCompare(Comparison::kGreater, number, offset)};
  if (limit != nullptr) {
    check.constraints.push_back({MakeCompare(Comparison::kGreaterOrEqual, limit, zero),
                                 Error(sqlstate::kInvalidLimit, "LIMIT must not be negative")});
    const ExprPtr rank =
        state.with_ties ? TRY(PlanRank("rank", {.order = state.order}, plan)) : number;
    const ExprPtr within =
        MakeCompare(Comparison::kLessOrEqual, TRY(build_.Operator("-", {rank, offset})), limit);
    kept.push_back(MakeOr(
        {MakeIsNull(limit), MakeAnd({within, MakeCompare(Comparison::kGreater, limit, zero)})}));
  }
  TRY(subqueries_.Stack(std::move(check), plan));
  return subqueries_.Stack(op::Filter{MakeAnd(std::move(kept))}, plan);
}

Result<ExprPtr> Binder::PlanRank(std::string_view function, op::Window window, Plan& plan) {
  const Symbol rank = symbols_.Add(TypeId::kBigint, std::string(function));
  window.calls.push_back(
      {rank, std::make_shared<const BoundFunction>(TRY(ResolveFunction(function, {})))});
  TRY(subqueries_.Stack(std::move(window), plan));
  return MakeColumn(rank);
}

}  // namespace colonnade::sql
