#include <algorithm>
#include <bit>
#include <map>

#include "sql/optimizer/early_grouping.h"
#include "sql/optimizer/estimator.h"
#include "sql/optimizer/inference.h"
#include "sql/optimizer/join_search.h"
#include "sql/optimizer/passes.h"
#include "sql/plan/join_keys.h"
#include "sql/plan/walk.h"

namespace colonnade::sql::optimizer {
namespace {

using op::JoinKind;

void PlanTree(Plan& plan, Estimator& estimator);

// Whether it is a join, or a filter on one, that may change places with those around it.
bool IsMovable(const Plan& plan) {
  if (const auto* filter = plan.as<op::Filter>()) {
    return !filter->condition->is_volatile && IsMovable(plan.inputs[0]);
  }
  const auto* join = plan.as<op::Join>();
  return join != nullptr && join->kind != JoinKind::kFull &&
         (join->condition == nullptr || !join->condition->is_volatile) &&
         (join->mark_test == nullptr || !join->mark_test->is_volatile);
}

// Takes a tree of movable joins apart and puts it together in a better order.
class JoinOrderer {
 public:
  explicit JoinOrderer(Estimator& estimator) : estimator_(estimator) {}

  Plan Reorder(Plan tree) {
    Flatten(std::move(tree));
    std::ranges::stable_sort(inputs_, std::greater(),
                             [](const Input& input) { return input.join ? 0 : input.source_rows; });
    for (size_t i = 0; i < inputs_.size(); ++i) {
      for (const Symbol symbol : OutputsOf(inputs_[i].plan)) owners_[symbol] = i;
      if (inputs_[i].join && inputs_[i].join->mark) owners_[*inputs_[i].join->mark] = i;
    }
    for (size_t i = 0; i < inputs_.size(); ++i) graph_.relations.push_back(Describe(i));
    std::erase_if(conditions_, [&](const ExprPtr& condition) { return Unify(*condition); });
    DescribeEquivalences();
    DescribeNetwork();
    for (const ExprPtr& condition : conditions_) graph_.conditions.push_back(Describe(*condition));
    JoinSearch search(graph_);
    return Assemble(~RelationSet{0} >> (kMostRelationsAtOnce - inputs_.size()), search);
  }

 private:
  struct Input {
    Plan plan;
    std::optional<op::Join> join;  // By which it is attached.
    SymbolSet needs;
    double source_rows = 0;
  };

  void Flatten(Plan plan) {
    if (!IsMovable(plan) || promised_ == kMostRelationsAtOnce) return AddInput({std::move(plan)});
    if (const auto* filter = plan.as<op::Filter>()) {
      Flatten(std::move(plan.inputs[0]));
      return AddConditions(filter->condition);
    }
    ++promised_;
    const op::Join& join = *plan.as<op::Join>();
    // A correlated subquery can fail for some rows, so it must not see those that the joins below
    // it would have dropped.
    const bool stays_above = join.kind == JoinKind::kSingle && join.condition != nullptr;
    SymbolSet needs = stays_above ? OutputSetOf(plan.inputs[0]) : SymbolSet();
    Flatten(std::move(plan.inputs[0]));
    if (join.kind == JoinKind::kInner) {
      Flatten(std::move(plan.inputs[1]));
      return AddConditions(join.condition);
    }
    ForEachExpr(plan.operation, [&](const ExprPtr& expr) { CollectSymbols(*expr, needs); });
    AddInput({std::move(plan.inputs[1]), join, std::move(needs)});
  }

  void AddInput(Input input) {
    PlanTree(input.plan, estimator_);
    input.source_rows = input.plan.estimated_rows;
    if (const auto* scan = input.plan.as<op::Scan>()) {
      for (const Symbol symbol : scan->symbols) {
        input.source_rows = std::max(input.source_rows, estimator_.SourceRows(symbol));
      }
    }
    inputs_.push_back(std::move(input));
  }

  void AddConditions(const ExprPtr& condition) {
    std::ranges::copy(ConjunctsOf(condition), std::back_inserter(conditions_));
  }

  RelationSet OwnersOf(const SymbolSet& symbols) const {
    RelationSet owners = 0;
    for (const Symbol symbol : symbols) owners |= Only(owners_.at(symbol));
    return owners;
  }

  JoinGraph::Relation Describe(size_t index) {
    const Input& input = inputs_[index];
    JoinGraph::Relation relation = {input.plan.estimated_rows, input.source_rows};
    if (!input.join) return relation;
    relation.attached = true;
    relation.needs = OwnersOf(input.needs) & ~Only(index);
    const size_t largest = relation.needs == 0 ? 0 : std::countr_zero(relation.needs);
    relation.fanout =
        estimator_.Fanout(*input.join, inputs_[largest].plan.estimated_rows, input.plan);
    if (input.join->kind == JoinKind::kSingle && input.join->condition == nullptr)
      relation.rows = 1;
    relation.hashed =
        input.join->condition != nullptr || input.join->mark_test != nullptr || relation.rows <= 1;
    return relation;
  }

  // What an OR implies for a single relation has been applied there already.
  double RemainingSelectivity(const Expr& condition) {
    std::map<size_t, SymbolSet> columns_by_owner;
    for (const Symbol symbol : SymbolsOf(condition))
      columns_by_owner[owners_.at(symbol)].insert(symbol);
    double share = estimator_.Selectivity(condition);
    for (const auto& [owner, columns] : columns_by_owner) {
      const ExprPtr implied = inputs_[owner].join ? nullptr : WeakenOr(condition, columns);
      if (implied != nullptr && share > 0)
        share /= std::max(estimator_.Selectivity(*implied), share);
    }
    return share;
  }

  JoinGraph::Condition Describe(const Expr& condition) {
    // One without columns is applied with the first relation.
    JoinGraph::Condition described = {std::max(OwnersOf(SymbolsOf(condition)), Only(0))};
    described.selectivity = RemainingSelectivity(condition);
    if (!condition.is(Expr::Kind::kCompare) || (condition.comparison != Comparison::kEqual &&
                                                condition.comparison != Comparison::kNotDistinct)) {
      return described;
    }
    double distinct = 1;
    RelationSet overlap = ~RelationSet{0};
    for (const ExprPtr& side : condition.arguments) {
      const RelationSet owners = OwnersOf(SymbolsOf(*side));
      if (owners == 0) return described;
      overlap &= owners;
      const double rows = inputs_[std::countr_zero(owners)].plan.estimated_rows;
      distinct = std::max(distinct, estimator_.Distinct(*side, rows));
    }
    if (overlap != 0) return described;
    return {described.relations, 1 / distinct, OwnersOf(SymbolsOf(*condition.arguments[0]))};
  }

  // Notes an equality of two inner relations' columns, from which others follow.
  bool Unify(const Expr& condition) {
    if (!condition.is(Expr::Kind::kCompare) || condition.comparison != Comparison::kEqual) {
      return false;
    }
    SymbolSet merged;
    for (const ExprPtr& side : condition.arguments) {
      if (!side->is(Expr::Kind::kColumn) || inputs_[owners_.at(side->symbol)].join) return false;
      merged.insert(side->symbol);
    }
    if (std::has_single_bit(OwnersOf(merged))) return false;
    std::erase_if(equal_columns_, [&](const SymbolSet& columns) {
      if (!UsesAny(condition, columns)) return false;
      merged.insert(columns.begin(), columns.end());
      return true;
    });
    equal_columns_.push_back(std::move(merged));
    return true;
  }

  // Leaves one column of each relation in each set.
  void DescribeEquivalences() {
    for (SymbolSet& columns : equal_columns_) {
      std::map<size_t, Symbol> firsts;
      std::erase_if(columns, [&](Symbol column) {
        const auto [first, is_first] = firsts.emplace(owners_.at(column), column);
        if (!is_first) conditions_.push_back(Equality(first->second, column));
        return !is_first;
      });
      JoinGraph::Equivalence& equivalence = graph_.equivalences.emplace_back();
      for (const auto& [owner, column] : firsts) {
        equivalence.emplace_back(owner, estimator_.Distinct(column, graph_.relations[owner].rows));
      }
    }
  }

  // The symbols of the input's distribution key, if it is a scan of a co-located table.
  std::pair<ObjectId, Symbols> ColocationOf(const Input& input) const {
    const auto* scan = input.join ? nullptr : input.plan.as<op::Scan>();
    const catalog::Table* table = scan ? estimator_.statistics().ColocatedTableOf(*scan) : nullptr;
    if (table == nullptr) return {};
    Symbols key;
    for (const ColumnId column : table->distribution_key) {
      const auto found = std::ranges::find(scan->columns, column);
      if (found == scan->columns.end()) return {};
      key.push_back(scan->symbols[found - scan->columns.begin()]);
    }
    return {table->colocation, std::move(key)};
  }

  // The network bears on the order only where some order can avoid it.
  void DescribeNetwork() {
    std::vector<std::pair<ObjectId, Symbols>> keys;
    for (const Input& input : inputs_) keys.push_back(ColocationOf(input));
    const auto are_equal = [&](Symbol a, Symbol b) {
      return std::ranges::any_of(equal_columns_, [&](const SymbolSet& columns) {
        return columns.contains(a) && columns.contains(b);
      });
    };
    bool any = false;
    for (size_t i = 0; i < keys.size(); ++i) {
      for (size_t j = 0; j < keys.size() && !keys[i].second.empty(); ++j) {
        if (i == j || keys[i].first != keys[j].first ||
            !std::ranges::equal(keys[i].second, keys[j].second, are_equal))
          continue;
        graph_.relations[i].colocated |= Only(j);
        any = true;
      }
    }
    for (size_t i = 0; any && i < inputs_.size(); ++i) {
      graph_.relations[i].row_bytes = RowBytesOf(OutputsOf(inputs_[i].plan));
    }
  }

  static ExprPtr Equality(Symbol a, Symbol b) {
    return MakeCompare(Comparison::kEqual, MakeColumn(a), MakeColumn(b));
  }

  std::vector<ExprPtr> KeysBetween(RelationSet left, RelationSet right) const {
    std::vector<ExprPtr> keys;
    for (const SymbolSet& columns : equal_columns_) {
      const auto find = [&](RelationSet set) {
        return std::ranges::find_if(columns, [&](Symbol s) { return (OwnersOf({s}) & set) != 0; });
      };
      if (find(left) != columns.end() && find(right) != columns.end()) {
        keys.push_back(Equality(*find(left), *find(right)));
      }
    }
    return keys;
  }

  std::vector<ExprPtr> TakeConditions(RelationSet set) {
    std::vector<ExprPtr> taken;
    for (size_t i = 0; i < conditions_.size(); ++i) {
      if (conditions_[i] != nullptr && (graph_.conditions[i].relations & ~set) == 0) {
        taken.push_back(std::move(conditions_[i]));
      }
    }
    return taken;
  }

  Plan Assemble(RelationSet set, JoinSearch& search) {
    Plan plan;
    if (std::has_single_bit(set)) {
      plan = std::move(inputs_[std::countr_zero(set)].plan);
    } else {
      const RelationSet right = search.RightOf(set);
      Plan left = Assemble(set ^ right, search);
      Input& first = inputs_[std::countr_zero(right)];
      if (first.join) {
        plan = MakePlan(*first.join, std::move(left), std::move(first.plan));
        PickBuildSide(plan);
      } else {
        plan = MakePlan(op::Join(), std::move(left), Assemble(right, search));
        plan.as<op::Join>()->condition =
            Conjoin({Conjoin(KeysBetween(set ^ right, right)), Conjoin(TakeConditions(set))});
      }
      plan.estimated_rows = search.Rows(set);
    }
    plan = Filtered(std::move(plan), TakeConditions(set));
    plan.estimated_rows = search.Rows(set);
    return plan;
  }

  Estimator& estimator_;
  size_t promised_ = 1;  // How many inputs there will be if no further join is taken apart.
  std::vector<Input> inputs_;
  std::vector<ExprPtr> conditions_;
  std::map<Symbol, size_t> owners_;
  std::vector<SymbolSet> equal_columns_;
  JoinGraph graph_;
};

void PlanTree(Plan& plan, Estimator& estimator) {
  if (IsMovable(plan)) {
    plan = JoinOrderer(estimator).Reorder(std::move(plan));
    return;
  }
  for (Plan& input : plan.inputs) {
    PlanTree(input, estimator);
    if (&input != &plan.inputs[0]) continue;
    if (const auto* with = plan.as<op::With>()) {
      estimator.DefineCte(with->cte, input.estimated_rows, with->symbols);
    } else if (const auto* recursive = plan.as<op::Recursive>()) {
      estimator.DefineCte(recursive->cte, input.estimated_rows, recursive->input_symbols[0]);
    }
  }
  if (plan.as<op::Join>()) PickBuildSide(plan);
  if (plan.as<op::Aggregate>() && GroupBeforeJoin(plan, estimator)) return;
  estimator.Estimate(plan);
}

}  // namespace

void PickBuildSide(Plan& plan) {
  op::Join& join = *plan.as<op::Join>();
  if (join.kind == JoinKind::kSingle || join.mark_test != nullptr) return;
  // Building on the side that is kept takes a second pass, and rules out stopping at one match.
  const double handicap = join.kind == JoinKind::kInner || join.kind == JoinKind::kFull ? 1 : 2;
  const SymbolSet right = OutputSetOf(plan.inputs[1]);
  const bool hashed = std::ranges::any_of(ConjunctsOf(join.condition), [&](const ExprPtr& term) {
    return AsJoinKey(*term, right).has_value();
  });
  join.build_left =
      hashed && plan.inputs[0].estimated_rows * handicap < plan.inputs[1].estimated_rows;
}

void PlanJoins(Query& query, const Statistics& statistics) {
  Estimator estimator(query, statistics);
  PlanTree(query.plan, estimator);
}

}  // namespace colonnade::sql::optimizer
