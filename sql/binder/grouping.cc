#include <algorithm>
#include <utility>

#include "base/work_meter.h"
#include "sql/aggregate/builtins.h"
#include "sql/binder/select_state.h"
#include "sql/limits.h"
#include "sql/plan/walk.h"

namespace colonnade::sql {
namespace {

using Kind = ast::Expr::Kind;

Status CheckSetCount(size_t count) {
  if (count <= kMaxGroupingSets) return Ok();
  return Error(sqlstate::kStatementTooComplex, "there are more than {} grouping sets",
               kMaxGroupingSets);
}

// Both are sorted.
std::vector<size_t> Union(const std::vector<size_t>& one, const std::vector<size_t>& other) {
  std::vector<size_t> set;
  set.reserve(one.size() + other.size());
  std::ranges::set_union(one, other, std::back_inserter(set));
  return set;
}

// AND and OR are flat, so a key such as `a BETWEEN 1 AND 2` may be only some of the terms. Null if
// none is.
ExprPtr WithKeyForTerms(const Expr& expr, const std::vector<Assignment>& keys) {
  if (!expr.is(Expr::Kind::kAnd) && !expr.is(Expr::Kind::kOr)) return nullptr;
  for (const auto& [symbol, key] : keys) {
    if (key->kind != expr.kind) continue;
    Exprs terms = expr.arguments;
    const auto run = std::ranges::search(terms, key->arguments, SameOrBothNull);
    if (run.empty()) continue;
    terms.insert(terms.erase(run.begin(), run.end()), MakeColumn(symbol));
    return WithArguments(expr, std::move(terms));
  }
  return nullptr;
}

// Takes out the calls that the keys need, which must run before the rows are grouped.
std::vector<op::Expand::Call> TakeSetsUsedBy(const std::vector<Assignment>& keys,
                                             std::vector<op::Expand::Call>& calls,
                                             Subqueries& subqueries) {
  SymbolSet needed;
  for (const Assignment& key : keys) needed.merge(subqueries.InputsOf(*key.value));
  std::vector<op::Expand::Call> taken;
  for (size_t i = calls.size(); i-- > 0;) {
    if (!YieldsAny(calls[i], needed)) continue;
    needed.merge(subqueries.InputsOf(*calls[i].call));
    taken.insert(taken.begin(), std::move(calls[i]));
    calls.erase(calls.begin() + i);
  }
  return taken;
}

}  // namespace

Status Binder::Grouping::Apply(const ast::Select& select) {
  Block& block = scope_.block;
  Sets sets = {{}};
  for (const ast::Expr* element : select.group_by) {
    const Sets factor = TRY(BindElement(*element));
    TRY(CheckSetCount(sets.size() * factor.size()));
    Sets product;
    for (const Set& set : sets) {
      for (const Set& other : factor) product.push_back(Union(set, other));
      TRY(WorkMeter::Check(factor.size() * (set.size() + factor[0].size())));
    }
    sets = std::move(product);
  }
  for (const NamedValue& column : state_.query.columns) {
    const SymbolSet inputs =
        select.group_by_all ? binder_.subqueries_.InputsOf(*column.value) : SymbolSet();
    if (!inputs.empty() && !IsComputedLater(*column.value))
      TRY(AddKey(TRY(binder_.build_.Comparable(column.value))));
  }
  TRY(AddDependentKeys(sets));
  if (select.group_by_distinct) {
    std::ranges::sort(sets);
    sets.erase(std::unique(sets.begin(), sets.end()), sets.end());
  }
  if (sets.size() > 1) {
    for (const Set& set : sets) WorkMeter::Hold(set.size() * sizeof(size_t));
    aggregate_.grouping_sets = std::move(sets);
    aggregate_.set_number = binder_.symbols_.Add(TypeId::kInteger, "set");
  }

  Plan& plan = state_.query.plan;
  TRY(binder_.PlanSets(TakeSetsUsedBy(aggregate_.keys, block.sets, binder_.subqueries_), plan));
  inputs_ = OutputSetOf(plan);
  op::Project grouping_calls = TRY(PlanGroupingCalls());
  TRY(RewriteLaterClauses());
  aggregate_.calls = std::move(block.aggregates);
  block.aggregate_places.clear();
  TRY(binder_.subqueries_.Stack(std::move(aggregate_), plan));
  if (!grouping_calls.columns.empty()) plan = MakePlan(std::move(grouping_calls), std::move(plan));
  return Ok();
}

Result<Binder::Grouping::Sets> Binder::Grouping::BindElement(const ast::Expr& element) {
  if (element.kind < Kind::kRollup) return Sets{TRY(BindSet(element))};
  Sets sets;
  if (!element.is(Kind::kGroupingSets)) sets.emplace_back();
  for (const ast::Expr* part : element.args) {
    if (element.is(Kind::kGroupingSets)) {
      std::ranges::move(TRY(BindElement(*part)), std::back_inserter(sets));
    } else {
      // ROLLUP extends its longest set by the part, and CUBE all of them.
      const Set added = TRY(BindSet(*part));
      Sets extended(sets.begin(), element.is(Kind::kCube) ? sets.end() : sets.begin() + 1);
      for (Set& set : extended) set = Union(set, added);
      sets.insert(sets.begin(), extended.begin(), extended.end());
    }
    TRY(CheckSetCount(sets.size()));
  }
  return sets;
}

Result<Binder::Grouping::Set> Binder::Grouping::BindSet(const ast::Expr& expr) {
  Set set;
  if (expr.is(Kind::kRow) && expr.text.empty()) {
    for (const ast::Expr* field : expr.args) set = Union(set, TRY(BindSet(*field)));
    return set;
  }
  const ExprPtr key = TRY(binder_.BindSelectKey(expr, scope_, state_.query.columns,
                                                {.name = "GROUP BY", .sets = true}));
  if (IsComputedLater(*key)) {
    return Error(sqlstate::kGroupingError,
                 "aggregate and window functions are not allowed in GROUP BY")
        .At(expr.position);
  }
  const size_t place = TRY(AddKey(key));
  // Rewrite knows a constant key by its address.
  const auto share = [&](ExprPtr& entry) {
    if (Same(*entry, *key)) entry = aggregate_.keys[place].value;
  };
  for (NamedValue& column : state_.query.columns) share(column.value);
  for (SortKey& sorted : state_.order) share(sorted.value);
  for (ExprPtr& distinct : state_.distinct_on) share(distinct);
  return Set{place};
}

Result<size_t> Binder::Grouping::AddKey(const ExprPtr& key) {
  if (const std::optional<size_t> place = FindKey(key)) return *place;
  if (aggregate_.keys.size() == kMaxResultColumns) {
    return Error(sqlstate::kTooManyColumns, "GROUP BY can have at most {} entries",
                 kMaxResultColumns);
  }
  SymbolTable& symbols = binder_.symbols_;
  aggregate_.keys.push_back(
      {key->is(Expr::Kind::kColumn) ? symbols.AddLike(key->symbol) : symbols.Add(key->type, "key"),
       key});
  return aggregate_.keys.size() - 1;
}

// Where every set has a table's primary key, its other columns split no group.
Status Binder::Grouping::AddDependentKeys(Sets& sets) {
  const auto is_always_key = [&](Symbol symbol) {
    const std::optional<size_t> key = FindKey(MakeColumn(symbol));
    return key && std::ranges::all_of(
                      sets, [&](const Set& set) { return std::ranges::binary_search(set, *key); });
  };
  const std::vector<Block::ColumnUse>& uses = scope_.block.uses;
  for (const Range& range : scope_.ranges) {
    if (range.primary_key.empty() || !std::ranges::all_of(range.primary_key, is_always_key))
      continue;
    for (const NamedValue& column : range.columns) {
      if (FindKey(column.value) ||
          std::ranges::count(uses, column.value->symbol, &Block::ColumnUse::symbol) == 0) {
        continue;
      }
      const size_t key = TRY(AddKey(column.value));
      for (Set& set : sets) set.push_back(key);
    }
  }
  return Ok();
}

std::optional<size_t> Binder::Grouping::FindKey(const ExprPtr& expr) const {
  for (size_t i = 0; i < aggregate_.keys.size(); ++i) {
    if (Same(*aggregate_.keys[i].value, *expr)) return i;
  }
  return std::nullopt;
}

// Whether it holds an aggregate, GROUPING or a window call, if only in the arguments of a set.
bool Binder::Grouping::IsComputedLater(const Expr& expr) const {
  const Block& block = scope_.block;
  SymbolSet inputs = binder_.subqueries_.InputsOf(expr);
  for (size_t i = block.sets.size(); i-- > 0;) {
    if (YieldsAny(block.sets[i], inputs))
      inputs.merge(binder_.subqueries_.InputsOf(*block.sets[i].call));
  }
  return block.AnyIsAggregate(inputs) || block.AnyIsWindowCall(inputs);
}

Result<op::Project> Binder::Grouping::PlanGroupingCalls() const {
  const auto integer = [](size_t number) {
    return MakeConstant(Value::Integer(static_cast<int32_t>(number)));
  };
  op::Project project;
  for (const Block::GroupingCall& call : scope_.block.groupings) {
    std::vector<size_t> masks(aggregate_.grouping_sets.size());
    for (const ExprPtr& argument : call.arguments) {
      const std::optional<size_t> key = FindKey(argument);
      if (!key)
        return Error(sqlstate::kGroupingError, "arguments to GROUPING must be grouping expressions")
            .At(call.position);
      for (size_t set = 0; set < masks.size(); ++set) {
        masks[set] = masks[set] * 2 +
                     (std::ranges::binary_search(aggregate_.grouping_sets[set], *key) ? 0 : 1);
      }
    }
    TRY(WorkMeter::Check());
    Exprs branches;
    for (size_t set = 0; set < masks.size(); ++set) {
      if (masks[set] == 0) continue;
      branches.push_back(
          MakeCompare(Comparison::kEqual, MakeColumn(*aggregate_.set_number), integer(set)));
      branches.push_back(integer(masks[set]));
    }
    branches.push_back(integer(0));
    project.columns.push_back(
        {call.symbol, branches.size() == 1 ? branches[0] : MakeCase(TypeId::kInteger, branches)});
  }
  return project;
}

Status Binder::Grouping::RewriteLaterClauses() {
  Block& block = scope_.block;
  const auto rewrite = [this](ExprPtr& expr) { expr = Rewrite(expr); };
  for (NamedValue& column : state_.query.columns) rewrite(column.value);
  rewrite(state_.having);
  rewrite(state_.qualify);
  for (SortKey& key : state_.order) rewrite(key.value);
  for (ExprPtr& key : state_.distinct_on) rewrite(key);
  for (op::Expand::Call& set : block.sets) rewrite(set.call);
  for (Operation& window : block.windows) RewriteExprs(window, rewrite);
  for (op::AggregateCall& call : block.aggregates) {
    // The direct arguments of an ordered-set aggregate are taken once for each group.
    if (!IsOrderedSet(*call.function->function)) continue;
    for (size_t i = 0; i + 1 < call.arguments.size(); ++i) {
      if (!binder_.subqueries_.AnyIn(*call.arguments[i])) Rewrite(call.arguments[i]);
    }
  }
  if (!ungrouped_) return Ok();
  const auto use = std::ranges::find(block.uses, *ungrouped_, &Block::ColumnUse::symbol);
  return Error(
             sqlstate::kGroupingError,
             "column \"{}\" must appear in the GROUP BY clause or be used in an aggregate function",
             binder_.symbols_.name(*ungrouped_))
      .At(use == block.uses.end() ? 0 : use->position);
}

ExprPtr Binder::Grouping::Rewrite(const ExprPtr& expr) {
  if (expr == nullptr) return nullptr;
  return Replace(expr, [this](const ExprPtr& part) -> ExprPtr {
    if (const std::optional<size_t> place = FindKey(part)) {
      // A constant is a key as an entry of the select list, and not wherever an equal one stands.
      const auto& [symbol, key] = aggregate_.keys[*place];
      return part->is(Expr::Kind::kConstant) && part != key ? part : MakeColumn(symbol);
    }
    if (const ExprPtr shorter = WithKeyForTerms(*part, aggregate_.keys)) return Rewrite(shorter);
    if (!part->is(Expr::Kind::kColumn)) return nullptr;
    if (inputs_.contains(part->symbol) && !ungrouped_) ungrouped_ = part->symbol;
    Subqueries::Waiting* subquery = binder_.subqueries_.Find(part->symbol);
    if (subquery != nullptr && rewritten_subqueries_.insert(part->symbol).second) {
      subquery->join.condition = Rewrite(subquery->join.condition);
      subquery->join.mark_test = Rewrite(subquery->join.mark_test);
      Rewrite(subquery->plan);
    }
    return part;
  });
}

void Binder::Grouping::Rewrite(Plan& subquery) {
  RewriteExprs(subquery.operation, [this](ExprPtr& expr) { expr = Rewrite(expr); });
  for (Plan& input : subquery.inputs) Rewrite(input);
}

}  // namespace colonnade::sql
