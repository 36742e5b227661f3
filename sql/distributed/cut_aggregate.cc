#include <algorithm>

#include "sql/aggregate/accumulator.h"
#include "sql/distributed/cutter.h"
#include "sql/plan/walk.h"

namespace colonnade::sql::distributed {
namespace {

using Phase = op::Aggregate::Phase;

// So few groups are finished sooner by one node than they are dealt out.
constexpr double kMostGroupsToGather = 2000;
// Such groups shrink too little to pay for an exchange of their distinct values.
constexpr double kMostRowsOfSmallGroup = 4;

bool DependsOnOrder(const op::AggregateCall& call) {
  return aggregate::ImplementationOf(*call.function).depends_on_order;
}

// The types of its partial state, or none if the state is the rows themselves.
std::vector<Type> StateTypesOf(const op::AggregateCall& call) {
  const auto accumulator = aggregate::MakeAccumulator(*call.function);
  if (accumulator == nullptr || call.distinct || DependsOnOrder(call)) return {};
  accumulator->Resize(1);
  const Result<aggregate::PartialStates> states = accumulator->Export();
  if (!states.ok() || states->rows.rows != 1 || !states->groups.empty()) return {};
  std::vector<Type> types;
  for (const Vector& column : states->rows.columns) types.push_back(column.type());
  return types;
}

bool AreOfTheSameDistinctValues(const std::vector<op::AggregateCall>& calls) {
  return std::ranges::all_of(calls, [&](const op::AggregateCall& call) {
    return call.distinct && call.filter == nullptr && call.order.empty() && !DependsOnOrder(call) &&
           call.arguments.size() == 1 && !call.arguments[0]->is_volatile &&
           Same(*call.arguments[0], *calls[0].arguments[0]);
  });
}

// The keys that every grouping set has.
std::vector<Assignment*> SteadyKeysOf(op::Aggregate& aggregate) {
  std::vector<Assignment*> keys;
  for (size_t key = 0; key < aggregate.keys.size(); ++key) {
    const auto has_it = [&](const std::vector<size_t>& set) {
      return std::ranges::find(set, key) != set.end();
    };
    if (std::ranges::all_of(aggregate.grouping_sets, has_it)) keys.push_back(&aggregate.keys[key]);
  }
  return keys;
}

std::vector<ExprPtr> ValuesOf(const std::vector<Assignment*>& keys) {
  std::vector<ExprPtr> values;
  for (const Assignment* key : keys) values.push_back(key->value);
  return values;
}

// The same spread, in terms of the keys' own symbols.
void PutInTermsOfKeys(Spread& spread, const std::vector<Assignment*>& keys) {
  for (SymbolSet& equal : spread.keys) {
    const SymbolSet old = std::exchange(equal, {});
    for (const Assignment* key : keys) {
      const std::optional<Symbol> column = HashedColumnOf(*key->value);
      if (column && old.contains(*column)) equal.insert(key->symbol);
    }
  }
}

}  // namespace

Piece Cutter::CutAggregate(Plan plan, Piece input) {
  op::Aggregate& aggregate = *plan.as<op::Aggregate>();
  const std::vector<Assignment*> keys = SteadyKeysOf(aggregate);
  if (!AreTogether(input.spread, ValuesOf(keys))) {
    const auto merges = [](const op::AggregateCall& call) { return !StateTypesOf(call).empty(); };
    if (std::ranges::all_of(aggregate.calls, merges)) {
      return CutInTwoPhases(std::move(plan), std::move(input));
    }
    const auto is_even = [&](const Assignment* key) {
      const std::optional<Symbol> column = HashedColumnOf(*key->value);
      return column && !hot_.contains(*column);
    };
    const bool has_small_groups =
        input.plan.estimated_rows < kMostRowsOfSmallGroup * plan.estimated_rows &&
        std::ranges::any_of(keys, is_even);
    if (AreOfTheSameDistinctValues(aggregate.calls) && !placement_.is_small && !has_small_groups) {
      return CutDistinctFirst(std::move(plan), std::move(input));
    }
    if (keys.empty() || placement_.is_small) {
      input = Gather(std::move(input), WithSymbolsOf(plan.operation, {}));
    } else {
      std::vector<ExprPtr*> values;
      for (Assignment* key : keys) values.push_back(&key->value);
      MakeColumns(input, values);
      input = Shuffle(std::move(input), WithSymbolsOf(plan.operation, {}), ValuesOf(keys));
    }
  }
  PutInTermsOfKeys(input.spread, keys);
  return Above(std::move(plan), std::move(input));
}

// The grouping sets are made in the first phase. To the second, their number is one more key.
Piece Cutter::CutInTwoPhases(Plan plan, Piece input) {
  op::Aggregate partial = std::move(*plan.as<op::Aggregate>());
  partial.phase = Phase::kPartial;
  op::Aggregate last{.phase = Phase::kFinal};
  const auto pass_on = [&](Symbol& symbol) {
    const Symbol result = std::exchange(symbol, symbols_.AddLike(symbol));
    last.keys.push_back({result, MakeColumn(symbol)});
  };
  for (Assignment& key : partial.keys) pass_on(key.symbol);
  if (partial.set_number) pass_on(*partial.set_number);
  for (op::AggregateCall& call : partial.calls) {
    for (const Type type : StateTypesOf(call)) {
      call.state.push_back(symbols_.Add(type, symbols_.name(call.symbol)));
    }
    last.calls.push_back({.symbol = call.symbol, .function = call.function, .state = call.state});
  }

  Plan first = MakePlan(std::move(partial));
  first.estimated_rows =
      std::min(input.plan.estimated_rows, plan.estimated_rows * placement_.workers.size());
  Piece states = Above(std::move(first), std::move(input));
  states.spread = SplitAnyhow();
  const SymbolSet needed = OutputSetOf(states.plan);
  const std::vector<Assignment*> keys = SteadyKeysOf(last);
  const bool are_few = placement_.is_small || plan.estimated_rows <= kMostGroupsToGather;
  states = keys.empty() || (are_few && !is_forced())
               ? Gather(std::move(states), needed)
               : Shuffle(std::move(states), needed, ValuesOf(keys));
  PutInTermsOfKeys(states.spread, keys);
  plan.operation = std::move(last);
  return Above(std::move(plan), std::move(states));
}

// Finds the distinct pairs of group and value first, which spreads even one huge group.
Piece Cutter::CutDistinctFirst(Plan plan, Piece input) {
  op::Aggregate& aggregate = *plan.as<op::Aggregate>();
  op::Aggregate pairs;
  const auto take = [&](const ExprPtr& expr) {
    pairs.keys.push_back(
        {expr->is(Expr::Kind::kColumn) ? symbols_.AddLike(expr->symbol) : symbols_.Add(expr->type),
         expr});
    return MakeColumn(pairs.keys.back().symbol);
  };
  for (Assignment& key : aggregate.keys) key.value = take(key.value);
  const ExprPtr value = take(aggregate.calls[0].arguments[0]);
  for (op::AggregateCall& call : aggregate.calls) {
    // In a coarser grouping set a value comes once for each finer group.
    call.distinct = !aggregate.grouping_sets.empty();
    call.arguments = {value};
  }
  Plan first = MakePlan(std::move(pairs));
  first.estimated_rows = input.plan.estimated_rows;
  Piece distinct = CutAggregate(std::move(first), std::move(input));
  if (distinct.spread.is_split() && aggregate.grouping_sets.empty()) {
    return CutAggregate(std::move(plan), std::move(distinct));
  }
  const SymbolSet needed = WithSymbolsOf(plan.operation, {});
  return Above(std::move(plan), Gather(std::move(distinct), needed));
}

}  // namespace colonnade::sql::distributed
