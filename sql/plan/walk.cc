#include "sql/plan/walk.h"

#include <algorithm>

#include "base/overloaded.h"

namespace colonnade::sql {
namespace {

// The const walks share the others' code; their visitors change nothing.
Operation& Unconst(const Operation& operation) { return const_cast<Operation&>(operation); }

// The inputs whose columns pass through the operation.
std::span<const Plan> VisibleInputs(const Plan& plan) {
  const std::span<const Plan> inputs = plan.inputs;
  if (plan.as<op::Aggregate>() || plan.as<op::SetOperation>() || plan.as<op::Recursive>()) {
    return {};
  }
  if (plan.as<op::With>()) return inputs.last(1);
  const auto* join = plan.as<op::Join>();
  return join != nullptr && YieldsLeftOnly(join->kind) ? inputs.first(1) : inputs;
}

void AppendOutputs(const Plan& plan, Symbols& outputs) {
  for (const Plan& input : VisibleInputs(plan)) AppendOutputs(input, outputs);
  ForEachDefinition(Unconst(plan.operation), [&](Symbol symbol) { outputs.push_back(symbol); });
}

void CollectUsesAndDefinitions(const Plan& plan, SymbolSet& used, SymbolSet& defined) {
  for (const Plan& input : plan.inputs) CollectUsesAndDefinitions(input, used, defined);
  ForEachExpr(plan.operation, [&](const ExprPtr& expr) { CollectSymbols(*expr, used); });
  ForEachInputSymbol(plan.operation, [&](Symbol symbol) { used.insert(symbol); });
  ForEachDefinition(Unconst(plan.operation), [&](Symbol symbol) { defined.insert(symbol); });
}

void DefineAnew(Plan& plan, SymbolTable& symbols, Substitution& renamed) {
  for (Plan& input : plan.inputs) DefineAnew(input, symbols, renamed);
  RewriteExprs(plan.operation, [&](ExprPtr& expr) { expr = Substitute(expr, renamed); });
  ForEachInputSymbol(plan.operation, [&](Symbol& symbol) {
    if (const auto found = renamed.find(symbol); found != renamed.end()) {
      symbol = found->second->symbol;
    }
  });
  ForEachDefinition(plan.operation, [&](Symbol& symbol) {
    const Symbol fresh = symbols.AddLike(symbol);
    renamed[symbol] = MakeColumn(fresh);
    symbol = fresh;
  });
}

}  // namespace

size_t DepthOf(const Plan& plan, std::span<const size_t> cte_depths) {
  const auto* scan = plan.as<op::CteScan>();
  size_t below = scan == nullptr || cte_depths.empty() ? 0 : cte_depths[scan->cte];
  for (const Plan& input : plan.inputs) below = std::max(below, DepthOf(input, cte_depths));
  return below + 1;
}

Symbols OutputsOf(const Plan& plan) {
  Symbols outputs;
  AppendOutputs(plan, outputs);
  return outputs;
}

SymbolSet OutputSetOf(const Plan& plan) {
  const Symbols outputs = OutputsOf(plan);
  return {outputs.begin(), outputs.end()};
}

void RewriteExprs(Operation& operation, const std::function<void(ExprPtr&)>& visit) {
  const auto one = [&](ExprPtr& expr) {
    if (expr != nullptr) visit(expr);
  };
  const auto all = [&](std::vector<ExprPtr>& exprs) {
    for (ExprPtr& expr : exprs) one(expr);
  };
  const auto values = [&](auto& items) {
    for (auto& item : items) one(item.value);
  };
  std::visit(Overloaded{
                 [&](op::Scan& scan) { all(scan.filters); },
                 [&](op::Values& list) {
                   for (std::vector<ExprPtr>& row : list.rows) all(row);
                 },
                 [&](op::Filter& filter) { one(filter.condition); },
                 [&](op::Project& project) { values(project.columns); },
                 [&](op::Aggregate& aggregate) {
                   values(aggregate.keys);
                   for (op::AggregateCall& call : aggregate.calls) {
                     all(call.arguments);
                     one(call.filter);
                     values(call.order);
                   }
                 },
                 [&](op::Sort& sort) { values(sort.keys); },
                 [&](op::Limit& limit) {
                   one(limit.count);
                   one(limit.offset);
                 },
                 [&](op::Join& join) {
                   one(join.condition);
                   one(join.mark_test);
                 },
                 [&](op::Window& window) {
                   all(window.partition);
                   values(window.order);
                   for (op::WindowCall& call : window.calls) {
                     all(call.arguments);
                     one(call.filter);
                     for (op::FrameBound* bound : {&call.frame.start, &call.frame.end}) {
                       one(bound->offset);
                       one(bound->range_edge);
                     }
                   }
                 },
                 [&](op::Expand& expand) {
                   for (op::Expand::Call& call : expand.calls) one(call.call);
                 },
                 [&](op::Sample& sample) {
                   one(sample.percent);
                   one(sample.seed);
                 },
                 [&](op::Check& check) {
                   for (op::Check::Constraint& rule : check.constraints) one(rule.condition);
                 },
                 [](auto&) {},
             },
             operation);
}

void ForEachExpr(const Operation& operation, const std::function<void(const ExprPtr&)>& visit) {
  RewriteExprs(Unconst(operation), visit);
}

void ForEachDefinition(Operation& operation, const std::function<void(Symbol&)>& visit) {
  const auto named = [&](auto& items) {
    for (auto& item : items) visit(item.symbol);
  };
  const auto optional = [&](std::optional<Symbol>& symbol) {
    if (symbol) visit(*symbol);
  };
  std::visit(Overloaded{
                 [&](op::Project& project) { named(project.columns); },
                 [&](op::Aggregate& aggregate) {
                   named(aggregate.keys);
                   for (op::AggregateCall& call : aggregate.calls) {
                     if (aggregate.phase != op::Aggregate::Phase::kPartial) {
                       visit(call.symbol);
                       continue;
                     }
                     for (Symbol& symbol : call.state) visit(symbol);
                   }
                   optional(aggregate.set_number);
                 },
                 [&](op::Join& join) { optional(join.mark); },
                 [&](op::Window& window) { named(window.calls); },
                 [&](op::Expand& expand) {
                   for (op::Expand::Call& call : expand.calls) {
                     for (Symbol& symbol : call.symbols) visit(symbol);
                   }
                   optional(expand.ordinality);
                 },
                 [](op::With&) {},
                 [&](auto& other) {
                   if constexpr (requires { other.symbols; }) {
                     for (Symbol& symbol : other.symbols) visit(symbol);
                   }
                 },
             },
             operation);
}

void ForEachInputSymbol(Operation& operation, const std::function<void(Symbol&)>& visit) {
  std::visit(Overloaded{
                 [&](op::With& with) {
                   for (Symbol& symbol : with.symbols) visit(symbol);
                 },
                 [&](op::Aggregate& aggregate) {
                   if (aggregate.phase != op::Aggregate::Phase::kFinal) return;
                   for (op::AggregateCall& call : aggregate.calls) {
                     for (Symbol& symbol : call.state) visit(symbol);
                   }
                 },
                 [&](auto& other) {
                   if constexpr (requires { other.input_symbols; }) {
                     for (Symbols& symbols : other.input_symbols) {
                       for (Symbol& symbol : symbols) visit(symbol);
                     }
                   }
                 },
             },
             operation);
}

void ForEachInputSymbol(const Operation& operation,
                        const std::function<void(const Symbol&)>& visit) {
  ForEachInputSymbol(Unconst(operation), [&](Symbol& symbol) { visit(symbol); });
}

bool IsVolatile(const Operation& operation) {
  bool found = false;
  ForEachExpr(operation, [&](const ExprPtr& expr) { found = found || expr->is_volatile; });
  return found;
}

bool IsVolatile(const Plan& plan) {
  return IsVolatile(plan.operation) || plan.as<op::Sample>() != nullptr ||
         std::ranges::any_of(plan.inputs, [](const Plan& input) { return IsVolatile(input); });
}

SymbolSet FreeSymbolsOf(const Plan& plan) {
  SymbolSet used;
  SymbolSet defined;
  CollectUsesAndDefinitions(plan, used, defined);
  std::erase_if(used, [&](Symbol symbol) { return defined.contains(symbol); });
  return used;
}

Plan CopyWithNewSymbols(const Plan& plan, SymbolTable& symbols, Substitution& renamed) {
  Plan copy = plan;
  DefineAnew(copy, symbols, renamed);
  return copy;
}

}  // namespace colonnade::sql
