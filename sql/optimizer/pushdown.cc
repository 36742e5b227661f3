#include <algorithm>
#include <map>

#include "base/work_meter.h"
#include "sql/optimizer/inference.h"
#include "sql/optimizer/passes.h"
#include "sql/plan/walk.h"

namespace colonnade::sql::optimizer {
namespace {

using Conditions = std::vector<ExprPtr>;
using op::JoinKind;

template <typename Predicate>
Conditions TakeIf(Conditions& conditions, Predicate predicate) {
  Conditions taken;
  std::erase_if(conditions, [&](const ExprPtr& condition) {
    const bool take = !condition->is_volatile && predicate(*condition);
    if (take) taken.push_back(condition);
    return take;
  });
  return taken;
}

Conditions TakeOn(Conditions& conditions, const SymbolSet& columns) {
  return TakeIf(conditions, [&](const Expr& condition) { return UsesOnly(condition, columns); });
}

void AddNew(Conditions& conditions, const Conditions& more) {
  constexpr size_t kMostToCompare = 256;
  for (const ExprPtr& condition : more) {
    const auto same = [&](const ExprPtr& other) { return Same(*other, *condition); };
    if (condition->is_volatile || conditions.size() > kMostToCompare ||
        std::ranges::none_of(conditions, same)) {
      conditions.push_back(condition);
    }
  }
}

Conditions Joined(Conditions first, const Conditions& second) {
  AddNew(first, second);
  return first;
}

// Takes the conditions that can be restated for the input. Of the columns that the operation
// defines, those in `opaque` cannot be.
Conditions TakeRestated(Conditions& conditions, const Substitution& values, SymbolSet opaque) {
  constexpr uint32_t kMostPartsToCopy = 64;
  for (const auto& [symbol, value] : values) {
    if (value->is_volatile || value->parts > kMostPartsToCopy) opaque.insert(symbol);
  }
  Conditions taken = TakeIf(conditions, [&](const Expr& condition) {
    const bool grows = condition.parts > 16 * kMostPartsToCopy &&
                       std::ranges::any_of(values, [&](const auto& entry) {
                         return entry.second->parts > 1 && UsesAny(condition, {entry.first});
                       });
    return !grows && !UsesAny(condition, opaque);
  });
  for (ExprPtr& condition : taken) condition = Substitute(condition, values);
  return taken;
}

SymbolSet DefinedBy(Operation& operation) {
  SymbolSet defined;
  ForEachDefinition(operation, [&](Symbol symbol) { defined.insert(symbol); });
  return defined;
}

// Conditions keep their order, lower ones first, since one may guard another against an error.
class Pusher {
 public:
  // `known` are conditions that are applied further up. They only tell which NULLs cannot matter.
  void Push(Plan& plan, Conditions conditions, const Conditions& known = {}) {
    if (WorkMeter::MustStop()) return;
    if (const auto* filter = plan.as<op::Filter>()) {
      Conditions all = Joined(ConjunctsOf(filter->condition), conditions);
      conditions = TakeIf(all, [](const Expr&) { return true; });
      ReplaceByInput(plan);
      Push(plan, std::move(conditions), known);
      plan = Filtered(std::move(plan), std::move(all));
      return;
    }
    std::visit([&](auto& operation) { Into(operation, plan, conditions, known); }, plan.operation);
    if (const auto* join = plan.as<op::Join>();
        join && join->mark && join->kind != JoinKind::kMark) {
      const Assignment mark = {*std::exchange(plan.as<op::Join>()->mark, std::nullopt),
                               MakeConstant(Value::Boolean(join->kind == JoinKind::kSemi))};
      plan = MakePlan(op::Project{{mark}}, std::move(plan));
    }
    plan = Filtered(std::move(plan), std::move(conditions));
  }

 private:
  struct Cte {
    Symbols symbols;
    Conditions wanted;  // By each scan.
  };

  // Each of these leaves in `conditions` what must stay above the operation.
  template <typename Barrier>
  void Into(Barrier&, Plan& plan, Conditions&, const Conditions&) {
    for (Plan& input : plan.inputs) Push(input, {});
  }

  void Into(op::Scan& scan, Plan&, Conditions& conditions, const Conditions&) {
    AddNew(scan.filters, std::exchange(conditions, {}));
  }

  void Into(op::Sort&, Plan& plan, Conditions& conditions, const Conditions&) {
    Push(plan.inputs[0], std::exchange(conditions, {}));
  }

  void Into(op::Project& project, Plan& plan, Conditions& conditions, const Conditions& known) {
    Substitution values;
    for (const Assignment& column : project.columns) values[column.symbol] = column.value;
    Push(plan.inputs[0], TakeRestated(conditions, values, {}), known);
  }

  void Into(op::Expand&, Plan& plan, Conditions& conditions, const Conditions&) {
    Push(plan.inputs[0], TakeRestated(conditions, {}, DefinedBy(plan.operation)));
  }

  void Into(op::Aggregate& aggregate, Plan& plan, Conditions& conditions, const Conditions&) {
    Substitution keys;
    SymbolSet opaque = DefinedBy(plan.operation);
    for (size_t i = 0; i < aggregate.keys.size(); ++i) {
      const auto has_key = [&](const auto& set) { return std::ranges::count(set, i) > 0; };
      if (!std::ranges::all_of(aggregate.grouping_sets, has_key)) continue;
      keys[aggregate.keys[i].symbol] = aggregate.keys[i].value;
      opaque.erase(aggregate.keys[i].symbol);
    }
    // Without a key, even no input gives a row.
    Push(plan.inputs[0], keys.empty() ? Conditions() : TakeRestated(conditions, keys, opaque));
  }

  void Into(op::Window& window, Plan& plan, Conditions& conditions, const Conditions&) {
    SymbolSet keys;
    for (const ExprPtr& key : window.partition) {
      if (key->is(Expr::Kind::kColumn)) keys.insert(key->symbol);
    }
    Push(plan.inputs[0], TakeOn(conditions, keys));
  }

  void Into(op::SetOperation& all, Plan& plan, Conditions& conditions, const Conditions&) {
    // Each input gets a copy, so from the first that is too large for that they stay above.
    constexpr size_t kMostPartsInCopies = 2'000'000;
    size_t parts = 0;
    const Conditions taken = TakeIf(conditions, [&](const Expr& condition) {
      return (parts += condition.parts * plan.inputs.size()) <= kMostPartsInCopies;
    });
    for (size_t i = 0; i < plan.inputs.size(); ++i) {
      Conditions copy = taken;
      Push(plan.inputs[i], TakeRestated(copy, Aliases(all.symbols, all.input_symbols[i]), {}));
    }
  }

  // A shared CTE need only hold the rows that one of its scans wants.
  void Into(op::With& with, Plan& plan, Conditions& conditions, const Conditions& known) {
    ctes_[with.cte] = {with.symbols};
    Push(plan.inputs[1], std::exchange(conditions, {}), known);
    const Conditions wanted = std::move(ctes_[with.cte].wanted);
    const auto wants_all = [](const ExprPtr& condition) { return condition == nullptr; };
    if (std::ranges::any_of(wanted, wants_all)) return Push(plan.inputs[0], {});
    const ExprPtr any = MakeOr(wanted);
    Conditions implied = ConjunctsOf(any);
    for (const Symbol column : SymbolsOf(*any)) {
      if (const ExprPtr alone = WeakenOr(*any, {column})) AddNew(implied, {alone});
    }
    Push(plan.inputs[0], std::move(implied));
  }

  void Into(op::CteScan& scan, Plan&, Conditions& conditions, const Conditions&) {
    if (!ctes_.contains(scan.cte)) return;
    Cte& cte = ctes_[scan.cte];
    // Along a chain of CTEs that are each read twice, what is wanted doubles at every link.
    constexpr uint32_t kMostPartsToPassOn = 1000;
    Conditions safe = conditions;
    std::erase_if(safe, [](const ExprPtr& condition) {
      return condition->parts > kMostPartsToPassOn || CanFail(*condition);
    });
    cte.wanted.push_back(Conjoin(TakeRestated(safe, Aliases(scan.symbols, cte.symbols), {})));
  }

  void Into(op::Join& join, Plan& plan, Conditions& conditions, const Conditions& above) {
    const Conditions known = Joined(conditions, above);
    Strengthen(join, plan, conditions, known);
    const SymbolSet left = OutputSetOf(plan.inputs[0]);
    const SymbolSet right = OutputSetOf(plan.inputs[1]);
    Conditions own = ConjunctsOf(join.condition);
    Conditions to_left;
    Conditions to_right;
    const bool drops_left = join.kind == JoinKind::kInner || join.kind == JoinKind::kSemi;
    if (join.kind == JoinKind::kInner) AddNew(own, std::exchange(conditions, {}));
    if (join.kind != JoinKind::kFull) {
      if (drops_left) to_left = TakeOn(own, left);
      AddNew(to_left, TakeOn(conditions, left));
      to_right = TakeOn(own, right);
      AddWeakened(to_left, drops_left ? own : conditions, left);
      AddWeakened(to_right, own, right);
      if (drops_left) AddNew(to_left, CarryOver(to_right, own, left));
      AddNew(to_right, CarryOver(to_left, own, right));
    }
    join.condition = Conjoin(own);
    Push(plan.inputs[0], std::move(to_left),
         join.kind == JoinKind::kFull ? Conditions()
                                      : Relevant(drops_left ? Joined(own, known) : known, left));
    Push(plan.inputs[1], std::move(to_right),
         join.kind == JoinKind::kFull
             ? Conditions()
             : Relevant(join.kind == JoinKind::kInner ? Joined(own, known) : own, right));
  }

  static Conditions Relevant(Conditions known, const SymbolSet& columns) {
    std::erase_if(known, [&](const ExprPtr& fact) { return !RejectsNulls(*fact, columns); });
    return known;
  }

  static void AddWeakened(Conditions& into, const Conditions& from, const SymbolSet& columns) {
    for (const ExprPtr& condition : from) {
      if (const ExprPtr weaker = WeakenOr(*condition, columns)) AddNew(into, {weaker});
    }
  }

  // Leaves no right join. A mark that a condition has fixed is for the caller to turn into a
  // constant.
  static void Strengthen(op::Join& join, Plan& plan, Conditions& conditions,
                         const Conditions& known) {
    const auto needs_match = [&](size_t side) {
      const SymbolSet columns = OutputSetOf(plan.inputs[side]);
      return std::ranges::any_of(known,
                                 [&](const ExprPtr& c) { return RejectsNulls(*c, columns); });
    };
    if (join.kind == JoinKind::kSingle && HasOneMatchAtMost(join, plan.inputs[1])) {
      join.kind = JoinKind::kLeft;
    }
    if (join.kind == JoinKind::kFull && needs_match(0)) join.kind = JoinKind::kLeft;
    if (join.kind == JoinKind::kRight || (join.kind == JoinKind::kFull && needs_match(1))) {
      std::swap(plan.inputs[0], plan.inputs[1]);
      join.kind = JoinKind::kLeft;
    }
    if (join.kind == JoinKind::kLeft && needs_match(1)) join.kind = JoinKind::kInner;
    if (join.kind != JoinKind::kMark) return;

    const auto take = [&](const ExprPtr& sought) {
      return !TakeIf(conditions, [&](const Expr& c) { return Same(c, *sought); }).empty();
    };
    if (take(MakeColumn(*join.mark))) {
      join.kind = JoinKind::kSemi;
      join.condition = Conjoin({join.condition, std::exchange(join.mark_test, nullptr)});
    } else if (join.mark_test == nullptr && take(MakeNot(MakeColumn(*join.mark)))) {
      join.kind = JoinKind::kAnti;
    }
  }

  std::map<uint32_t, Cte> ctes_;
};

}  // namespace

void PushDownFilters(Plan& plan) { Pusher().Push(plan, {}); }

}  // namespace colonnade::sql::optimizer
