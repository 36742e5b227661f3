#include "sql/optimizer/unnest/pull_up.h"

#include <algorithm>
#include <utility>

#include "sql/optimizer/unnest/shapes.h"
#include "sql/plan/walk.h"

namespace colonnade::sql {
namespace {

using op::JoinKind;
using Terms = std::vector<ExprPtr>;

// Takes the conditions that use outer columns out of a plan.
class Puller {
 public:
  Puller(const SymbolSet& outer, SymbolTable& symbols) : outer_(outer), symbols_(symbols) {}

  // If it fails, the plan is spoilt.
  bool Pull(Plan& plan, Terms& pulled) {
    if (!PlanUses(plan, outer_)) return true;
    if (auto* filter = plan.as<op::Filter>()) {
      return Pull(plan.inputs[0], pulled) && Split(filter->condition, pulled);
    }
    if (auto* join = plan.as<op::Join>(); join != nullptr && join->kind == JoinKind::kInner) {
      return Pull(plan.inputs[0], pulled) && Pull(plan.inputs[1], pulled) &&
             Split(join->condition, pulled);
    }
    if (!IsIndifferent(plan.operation)) return false;
    if (auto* aggregate = plan.as<op::Aggregate>())
      return !aggregate->keys.empty() && PullThroughAggregate(plan, pulled);
    if (const auto* join = plan.as<op::Join>()) {
      const bool keeps_left = join->kind != JoinKind::kRight && join->kind != JoinKind::kFull &&
                              join->kind != JoinKind::kSingle;
      return keeps_left && !PlanUses(plan.inputs[1], outer_) && Pull(plan.inputs[0], pulled);
    }
    return (plan.as<op::Project>() || plan.as<op::Sort>()) && Pull(plan.inputs[0], pulled);
  }

  // The inner side of each equality becomes another key.
  bool PullThroughAggregate(Plan& plan, Terms& pulled) {
    auto& aggregate = *plan.as<op::Aggregate>();
    Terms below;
    if (aggregate.set_number || !IsIndifferent(plan.operation) || !Pull(plan.inputs[0], below))
      return false;
    const SymbolSet inner = OutputSetOf(plan.inputs[0]);
    for (ExprPtr& term : below) {
      if (UsesAny(*term, inner)) {
        const bool is_equality =
            term->is(Expr::Kind::kCompare) && (term->comparison == Comparison::kEqual ||
                                               term->comparison == Comparison::kNotDistinct);
        if (!is_equality) return false;
        Terms sides = term->arguments;
        if (UsesAny(*sides[0], inner)) std::swap(sides[0], sides[1]);
        if (UsesAny(*sides[0], inner) || UsesAny(*sides[1], outer_)) return false;
        const Symbol key = sides[1]->is(Expr::Kind::kColumn) ? symbols_.AddLike(sides[1]->symbol)
                                                             : symbols_.Add(sides[1]->type, "key");
        aggregate.keys.push_back({key, sides[1]});
        term = MakeCompare(term->comparison, sides[0], MakeColumn(key));
      }
      pulled.push_back(term);
    }
    return true;
  }

 private:
  // Once a filter has moved up, what lay above it also sees the rows that no outer row asks for.
  bool IsIndifferent(const Operation& operation) const {
    return !OperationMayFail(operation) && !OperationUses(operation, outer_);
  }

  bool Split(ExprPtr& condition, Terms& pulled) const {
    if (condition == nullptr) return true;
    if (condition->is_volatile) return false;
    Terms kept;
    for (const ExprPtr& term : ConjunctsOf(condition))
      (UsesAny(*term, outer_) ? pulled : kept).push_back(term);
    condition = MakeAnd(std::move(kept));
    return true;
  }

  const SymbolSet& outer_;
  SymbolTable& symbols_;
};

// The first operation at or below the plan that is not a projection.
Plan& BelowProjections(Plan& plan) {
  return plan.as<op::Project>() ? BelowProjections(plan.inputs[0]) : plan;
}

bool IsSingleRow(const Plan& plan) {
  const auto* values = plan.as<op::Values>();
  return values != nullptr && values->symbols.empty() && values->ready.rows == 1;
}

// Whether the join's right side yields one row for each on the left, and the join keeps them all.
bool KeepsEveryPair(const op::Join& join) {
  return (join.kind == JoinKind::kInner || join.kind == JoinKind::kLeft ||
          join.kind == JoinKind::kSingle) &&
         ConjunctsOf(join.condition).empty();
}

// A right side without tables, such as unnest(t.tags), simply goes on top of the left side.
bool Graft(Plan& plan) {
  const op::Join join = *plan.as<op::Join>();
  const bool is_inner = join.kind == JoinKind::kInner;
  Plan* bottom = &BelowProjections(plan.inputs[1]);
  while (is_inner && (bottom->as<op::Expand>() || bottom->as<op::Filter>()))
    bottom = &BelowProjections(bottom->inputs[0]);
  if (!IsSingleRow(*bottom) || !(is_inner || KeepsEveryPair(join))) return false;
  *bottom = std::move(plan.inputs[0]);
  plan = Plan(std::move(plan.inputs[1]));
  if (join.condition != nullptr) plan = MakePlan(op::Filter{join.condition}, std::move(plan));
  return true;
}

// An aggregate without keys yields a row even for no input. It is grouped and outer-joined, and the
// projections above it move above the join, where they also see the rows without a group.
bool PullThroughTotal(Plan& plan, Plan right, Puller& puller, SymbolTable& symbols) {
  Plan& total = BelowProjections(right);
  Terms pulled;
  if (!KeepsEveryPair(*plan.as<op::Join>()) || !puller.PullThroughAggregate(total, pulled))
    return false;
  op::Project counts = ZeroMissingCounts(*total.as<op::Aggregate>(), symbols);
  total = MakePlan(op::Join{JoinKind::kLeft, MakeAnd(std::move(pulled))}, std::move(plan.inputs[0]),
                   std::move(total));
  if (!counts.columns.empty()) total = MakePlan(std::move(counts), std::move(total));
  plan = std::move(right);
  return true;
}

}  // namespace

bool PullUpCorrelation(Plan& plan, const SymbolSet& outer, SymbolTable& symbols) {
  if (Graft(plan)) return true;
  Puller puller(outer, symbols);
  Plan right = plan.inputs[1];
  const auto* aggregate = BelowProjections(right).as<op::Aggregate>();
  if (aggregate != nullptr && aggregate->keys.empty())
    return PullThroughTotal(plan, std::move(right), puller, symbols);

  op::Join& join = *plan.as<op::Join>();
  Terms terms = {join.condition};
  if (!puller.Pull(right, terms)) return false;
  join.condition = MakeAnd(std::move(terms));
  plan.inputs[1] = std::move(right);
  return true;
}

}  // namespace colonnade::sql
