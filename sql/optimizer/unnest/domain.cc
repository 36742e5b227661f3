#include "sql/optimizer/unnest/domain.h"

#include <algorithm>
#include <set>
#include <utility>

#include "base/types/type_name.h"
#include "sql/optimizer/passes.h"
#include "sql/optimizer/unnest/shapes.h"
#include "sql/plan/walk.h"

namespace colonnade::sql {
namespace {

using op::JoinKind;
using optimizer::Aliases;

void Append(Symbols& symbols, const Symbols& more) {
  symbols.insert(symbols.end(), more.begin(), more.end());
}

ExprPtr AndAlike(const ExprPtr& condition, const Symbols& a, const Symbols& b) {
  std::vector<ExprPtr> terms = {condition};
  for (size_t i = 0; i < a.size(); ++i)
    terms.push_back(MakeCompare(Comparison::kNotDistinct, MakeColumn(a[i]), MakeColumn(b[i])));
  return MakeAnd(std::move(terms));
}

ExprPtr Either(Symbol a, Symbol b) { return MakeCoalesce(a.type, {MakeColumn(a), MakeColumn(b)}); }

// Whether equal values can still be told apart, as 1.0 and 1.00 or 0 and -0 can.
bool HasUnlikeEquals(Symbol symbol) {
  const Type type = symbol.type.element();
  return IsFloat(type) || (type.is(TypeId::kNumeric) && !type.is_decimal()) ||
         type.is(TypeId::kInterval) || type.is(TypeId::kJsonb) || type.is(TypeId::kRecord);
}

// Each Push makes a plan independent, and returns its copy of the domain's columns.
class DomainPusher {
 public:
  // `wanted` picks the rows of the WITH query, whose columns are `left`, that can match at all.
  DomainPusher(uint32_t cte, const Symbols& left, const SymbolSet& outer, ExprPtr wanted,
               bool guards_failures, SymbolTable& symbols)
      : cte_(cte),
        left_(left),
        outer_set_(outer),
        outer_(outer.begin(), outer.end()),
        wanted_(std::move(wanted)),
        guards_failures_(guards_failures),
        symbols_(symbols) {}

  Result<Symbols> Push(Plan& plan) {
    if (!Depends(plan)) {
      Symbols domain;
      plan = MakePlan(op::Join{}, Domain(domain), std::move(plan));
      return domain;
    }
    if (plan.as<op::Join>()) return PushIntoJoin(plan);
    if (plan.as<op::Values>()) return PushIntoValues(plan);
    if (plan.as<op::Limit>()) return PushIntoLimit(plan);
    if (plan.as<op::With>()) return PushIntoWith(plan);
    if (auto* scan = plan.as<op::CteScan>()) return Widen(scan->symbols);
    if (auto* set = plan.as<op::SetOperation>())
      return PushIntoAll(plan, set->symbols, set->input_symbols);
    if (auto* recursion = plan.as<op::Recursive>()) {
      widened_.insert(recursion->cte);
      return PushIntoAll(plan, recursion->symbols, recursion->input_symbols);
    }
    const bool filters_table = plan.as<op::Filter>() && plan.inputs[0].as<op::Scan>();
    const Symbols domain = TRY(Push(plan.inputs[0]));
    Redirect(plan.operation, domain);
    if (guards_failures_ && filters_table) KeepAboveDomain(*plan.as<op::Filter>(), domain[0]);
    if (plan.as<op::Aggregate>()) return GroupByDomain(plan, domain);
    if (auto* window = plan.as<op::Window>()) {
      for (const Symbol column : domain) window->partition.push_back(MakeColumn(column));
    }
    if (plan.as<op::Sort>()) plan = Plan(std::move(plan.inputs[0]));
    return domain;
  }

 private:
  bool Depends(const Plan& plan) const {
    if (const auto* scan = plan.as<op::CteScan>()) return widened_.contains(scan->cte);
    return OperationUses(plan.operation, outer_set_) ||
           (guards_failures_ && OperationMayFail(plan.operation)) ||
           std::ranges::any_of(plan.inputs, [this](const Plan& input) { return Depends(input); });
  }

  // Ties the terms that may fail to the domain's one column, which is true. Otherwise they would
  // sink into the scan, and run even if the domain is empty.
  static void KeepAboveDomain(op::Filter& filter, Symbol wanted) {
    std::vector<ExprPtr> terms = ConjunctsOf(filter.condition);
    for (ExprPtr& term : terms) {
      if (!OperationMayFail(op::Filter{term})) continue;
      term = MakeCase(term->type, {MakeColumn(wanted), term, MakeConstant(Value::Boolean(false))});
    }
    filter.condition = MakeAnd(std::move(terms));
  }

  Symbols Fresh(Symbols like) {
    for (Symbol& symbol : like) symbol = symbols_.AddLike(symbol);
    return like;
  }

  Symbols Widen(Symbols& columns) {
    const Symbols domain = Fresh(outer_);
    Append(columns, domain);
    return domain;
  }

  void Redirect(Operation& operation, const Symbols& domain) const {
    const Substitution pairs = Aliases(outer_, domain);
    RewriteExprs(operation, [&](ExprPtr& expr) { expr = Substitute(expr, pairs); });
  }

  Plan Domain(Symbols& columns) {
    const Symbols scanned = Fresh(left_);
    const Substitution pairs = Aliases(left_, scanned);
    Plan rows = MakePlan(op::CteScan{cte_, scanned});
    if (!ConjunctsOf(wanted_).empty())
      rows = MakePlan(op::Filter{Substitute(wanted_, pairs)}, std::move(rows));
    columns = Fresh(outer_);
    op::Aggregate distinct;
    for (size_t i = 0; i < outer_.size(); ++i)
      distinct.keys.push_back({columns[i], pairs.at(outer_[i])});
    return MakePlan(std::move(distinct), std::move(rows));
  }

  Result<Symbols> PushIntoJoin(Plan& plan) {
    op::Join& join = *plan.as<op::Join>();
    const bool pads_left = join.kind == JoinKind::kRight || join.kind == JoinKind::kFull;
    const bool may_skip_left = join.kind == JoinKind::kInner || join.kind == JoinKind::kRight;
    const bool into_right = pads_left || Depends(plan.inputs[1]);
    const bool into_left = !into_right || !may_skip_left || Depends(plan.inputs[0]);
    const Symbols left = into_left ? TRY(Push(plan.inputs[0])) : Symbols();
    const Symbols right = into_right ? TRY(Push(plan.inputs[1])) : Symbols();
    const Symbols& kept = into_left && join.kind != JoinKind::kRight ? left : right;
    Redirect(plan.operation, kept);
    if (into_left && into_right) join.condition = AndAlike(join.condition, left, right);
    if (join.kind != JoinKind::kFull) return kept;

    op::Project project;
    const Symbols either = AddEither(left, right, project);
    plan = MakePlan(std::move(project), std::move(plan));
    return either;
  }

  Result<Symbols> PushIntoValues(Plan& plan) {
    const op::Values values = std::move(*plan.as<op::Values>());
    op::SetOperation all{.symbols = values.symbols};
    for (const std::vector<ExprPtr>& row : values.rows) {
      const Symbols& columns = all.input_symbols.emplace_back(Fresh(values.symbols));
      op::Project project;
      for (size_t i = 0; i < row.size(); ++i) project.columns.push_back({columns[i], row[i]});
      plan.inputs.push_back(MakePlan(std::move(project), SingleRow()));
    }
    plan.operation = std::move(all);
    return Push(plan);
  }

  Result<Symbols> PushIntoAll(Plan& plan, Symbols& outputs, std::vector<Symbols>& input_symbols) {
    for (size_t i = 0; i < plan.inputs.size(); ++i)
      Append(input_symbols[i], TRY(Push(plan.inputs[i])));
    return Widen(outputs);
  }

  Result<Symbols> PushIntoWith(Plan& plan) {
    if (op::With& with = *plan.as<op::With>(); Depends(plan.inputs[0])) {
      Append(with.symbols, TRY(Push(plan.inputs[0])));
      widened_.insert(with.cte);
    }
    return Push(plan.inputs[1]);
  }

  Result<Symbols> PushIntoLimit(Plan& plan) {
    const op::Limit limit = *plan.as<op::Limit>();
    plan = Plan(std::move(plan.inputs[0]));
    op::Window window{.order = OrderOf(plan)};
    const Symbols domain = TRY(Push(plan));
    for (const Symbol column : domain) window.partition.push_back(MakeColumn(column));
    for (SortKey& key : window.order) key.value = Substitute(key.value, Aliases(outer_, domain));
    const ExprPtr number = MakeColumn(TRY(AddRowNumber(std::move(window), plan, symbols_)));

    const int64_t skipped = TRY(CountOf(limit.offset, 0, sqlstate::kInvalidOffset));
    const int64_t count = std::min(TRY(CountOf(limit.count, INT64_MAX, sqlstate::kInvalidLimit)),
                                   INT64_MAX - skipped);
    const ExprPtr after =
        MakeCompare(Comparison::kGreater, number, MakeConstant(Value::Bigint(skipped)));
    const ExprPtr within =
        MakeCompare(Comparison::kLessOrEqual, number, MakeConstant(Value::Bigint(skipped + count)));
    plan = MakePlan(op::Filter{MakeAnd({skipped > 0 ? after : nullptr, within})}, std::move(plan));
    return domain;
  }

  static Result<int64_t> CountOf(const ExprPtr& expr, int64_t if_none, SqlState if_negative) {
    if (expr != nullptr && !expr->is(Expr::Kind::kConstant)) {
      return Error(sqlstate::kFeatureNotSupported,
                   "a volatile or failing LIMIT in a correlated subquery is not supported");
    }
    const int64_t count =
        expr == nullptr || expr->value.is_null() ? if_none : expr->value.get<int64_t>();
    if (count < 0) return Error(if_negative, "LIMIT and OFFSET must not be negative");
    return count;
  }

  Symbols GroupByDomain(Plan& plan, const Symbols& below) {
    op::Aggregate& aggregate = *plan.as<op::Aggregate>();
    const bool is_total = aggregate.keys.empty() && !aggregate.set_number;
    std::vector<Value> empty_sets;
    for (size_t i = 0; i < aggregate.grouping_sets.size(); ++i) {
      if (aggregate.grouping_sets[i].empty()) empty_sets.push_back(Value::Integer(i));
    }
    const Symbols keys = Fresh(outer_);
    for (size_t i = 0; i < keys.size(); ++i) {
      for (std::vector<size_t>& set : aggregate.grouping_sets) set.push_back(aggregate.keys.size());
      aggregate.keys.push_back({keys[i], MakeColumn(below[i])});
    }
    if (!is_total && empty_sets.empty()) return keys;

    // A value of the domain has its totals even if it has no rows.
    op::Project project = ZeroMissingCounts(aggregate, symbols_);
    Symbols domain;
    Plan totals = Domain(domain);
    op::Join join{JoinKind::kLeft, AndAlike(nullptr, domain, keys)};
    if (!is_total) {
      const Symbol number = *aggregate.set_number;
      const Symbols numbers = Fresh({number, number});
      aggregate.set_number = numbers[1];
      const Batch sets{{Vector::FromValues(number.type, empty_sets)}, empty_sets.size()};
      totals = MakePlan(op::Join{}, std::move(totals), MakePlan(op::Values{{numbers[0]}, sets}));
      join = {JoinKind::kFull, AndAlike(join.condition, {numbers[0]}, {numbers[1]})};
      project.columns.push_back({number, Either(numbers[0], numbers[1])});
      domain = AddEither(domain, keys, project);
    }
    plan =
        MakePlan(std::move(project), MakePlan(std::move(join), std::move(totals), std::move(plan)));
    return domain;
  }

  // The domain's columns above a full join.
  Symbols AddEither(const Symbols& left, const Symbols& right, op::Project& project) {
    const Symbols domain = Fresh(outer_);
    for (size_t i = 0; i < domain.size(); ++i)
      project.columns.push_back({domain[i], Either(left[i], right[i])});
    return domain;
  }

  const uint32_t cte_;
  const Symbols& left_;
  const SymbolSet& outer_set_;
  const Symbols outer_;
  const ExprPtr wanted_;
  const bool guards_failures_;
  SymbolTable& symbols_;
  std::set<uint32_t> widened_;  // The WITH queries inside, which have gained the domain's columns.
};

}  // namespace

Status JoinThroughDomain(Plan& plan, const SymbolSet& used, uint32_t cte, SymbolTable& symbols) {
  op::Join& join = *plan.as<op::Join>();
  Plan& left = plan.inputs[0];
  Plan& right = plan.inputs[1];
  SymbolSet outer = used;
  if (used.empty()) {
    const Symbol any = symbols.Add(TypeId::kBoolean, "wanted");
    left = MakePlan(op::Project{{{any, MakeConstant(Value::Boolean(true))}}}, std::move(left));
    outer.insert(any);
  }
  // Then no two left rows may share a result.
  if (std::ranges::any_of(outer, HasUnlikeEquals) || (!used.empty() && IsVolatile(right)))
    outer.insert(TRY(AddRowNumber({}, left, symbols)));

  const Symbols left_columns = OutputsOf(left);
  const SymbolSet left_set(left_columns.begin(), left_columns.end());
  std::vector<ExprPtr> wanted = ConjunctsOf(join.condition);
  std::erase_if(
      wanted, [&](const ExprPtr& term) { return term->is_volatile || !UsesOnly(*term, left_set); });
  const Symbols domain =
      TRY(DomainPusher(cte, left_columns, outer, MakeAnd(std::move(wanted)), used.empty(), symbols)
              .Push(right));
  // Nothing reads the mark of an unwanted row, and without a condition IN can hash on its test.
  join.condition = used.empty() && join.kind == JoinKind::kMark
                       ? nullptr
                       : AndAlike(join.condition, {outer.begin(), outer.end()}, domain);

  // What lies above knows the left side's symbols, so those go to the scan that stands in for it.
  Substitution renamed;
  Plan shared = CopyWithNewSymbols(left, symbols, renamed);
  op::With with{cte, "outer rows"};
  for (const Symbol column : left_columns) with.symbols.push_back(renamed.at(column)->symbol);
  left = MakePlan(op::CteScan{cte, left_columns});
  plan = MakePlan(std::move(with), std::move(shared), std::move(plan));
  return Ok();
}

}  // namespace colonnade::sql
