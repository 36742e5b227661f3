#include <numeric>

#include "sql/exec/aggregation/aggregation.h"
#include "sql/exec/compile/compiler.h"
#include "sql/exec/flow/stored.h"
#include "sql/exec/sort/sorter.h"

// The operations that end their input's pipelines and start new ones.
namespace colonnade::sql::exec {
namespace {

AggregateCall Place(const op::AggregateCall& call, Inputs& inputs) {
  AggregateCall placed{.function = call.function, .distinct = call.distinct};
  const auto add = [&](const ExprPtr& expr) {
    placed.inputs.push_back(inputs.Add(OnlyWhere(call.filter, expr)));
    placed.input_types.push_back(expr->type);
  };
  for (const ExprPtr& argument : call.arguments) add(argument);
  if (aggregate::MakeAccumulator(*call.function) == nullptr) {
    for (const SortKey& key : call.order) {
      add(key.value);
      placed.orders.push_back({key.descending, key.nulls_first});
    }
  }
  if (call.filter != nullptr) placed.filter = inputs.Add(call.filter);
  return placed;
}

AggregateCall PlaceStates(const op::AggregateCall& call, Inputs& inputs) {
  return {.function = call.function, .inputs = inputs.FindOrAdd(call.state), .takes_states = true};
}

}  // namespace

Result<Compiler::Stream> Compiler::Compile(const op::Aggregate& aggregate, Node node) {
  const bool is_final = aggregate.phase == op::Aggregate::Phase::kFinal;
  SymbolSet needed = node.needed;
  for (const op::AggregateCall& call : aggregate.calls) {
    if (is_final) needed.insert(call.state.begin(), call.state.end());
  }
  Stream input = TRY(Compile(node.plan.inputs[0], std::move(needed)));
  Stream output;
  Inputs inputs;
  AggregationSpec spec{.sets = aggregate.grouping_sets,
                       .yields_states = aggregate.phase == op::Aggregate::Phase::kPartial};
  if (spec.sets.empty()) {
    std::vector<size_t>& all = spec.sets.emplace_back(aggregate.keys.size());
    std::iota(all.begin(), all.end(), 0);
  }
  for (const Assignment& key : aggregate.keys) {
    inputs.Add(key.value);
    spec.key_types.push_back(key.symbol.type);
    output.layout.push_back(key.symbol);
    if (!key.value->is(Expr::Kind::kColumn) || !aggregate.grouping_sets.empty()) continue;
    for (auto [it, end] = input.origins.equal_range(key.value->symbol); it != end; ++it) {
      output.origins.emplace(key.symbol, it->second);
    }
  }
  for (const op::AggregateCall& call : aggregate.calls) {
    spec.calls.push_back(is_final ? PlaceStates(call, inputs) : Place(call, inputs));
    const Symbols yielded = spec.yields_states ? call.state : Symbols{call.symbol};
    output.layout.insert(output.layout.end(), yielded.begin(), yielded.end());
  }
  spec.yields_set_number = aggregate.set_number.has_value();
  if (aggregate.set_number) output.layout.push_back(*aggregate.set_number);

  Compute(input, std::move(inputs.exprs));
  const Aggregation aggregation = MakeAggregation(std::move(spec), environment_);
  Drain(std::move(input), aggregation.sink);
  for (const auto& source : aggregation.sources) output.feeds.push_back({source, profile_});
  return output;
}

Result<Compiler::Stream> Compiler::Compile(const op::Sort& sort, Node node) {
  Stream input = TRY(Compile(node.plan.inputs[0], node.needed));
  Inputs inputs;
  std::vector<KeyOrder> orders;
  for (const SortKey& key : sort.keys) {
    inputs.Add(key.value);
    orders.push_back({key.descending, key.nulls_first});
  }
  const Symbols layout = Among(input.layout, node.above);
  std::vector<size_t> outputs = inputs.FindOrAdd(layout);

  Compute(input, std::move(inputs.exprs));
  const auto sorter =
      std::make_shared<Sorter>(std::move(orders), std::move(outputs), sort.top, environment_);
  Drain(std::move(input), sorter);
  return From(sorter, layout);
}

Result<Compiler::Stream> Compiler::Compile(const op::Limit& limit, Node node) {
  const RowRange range = TRY(RangeOf(limit));
  Stream input = TRY(Compile(node.plan.inputs[0], node.above));
  const Symbols layout = Among(input.layout, node.above);
  Arrange(input, layout);
  const auto store = std::make_shared<RowStore>(environment_);
  Drain(std::move(input), std::make_shared<OutputSink>(*store, range, environment_.memory()));
  stages_.push_back(Then([store] {
    store->Seal();
    return Stages();
  }));
  return From(MakeStoreSource(store), layout);
}

Result<Compiler::Stream> Compiler::Compile(const op::With& with, Node node) {
  ctes_[with.cte] = TRY(Store(node.plan.inputs[0], with.symbols));
  return Compile(node.plan.inputs[1], node.above);
}

}  // namespace colonnade::sql::exec
