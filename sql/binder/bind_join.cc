#include <algorithm>
#include <utility>

#include "base/work_meter.h"
#include "sql/binder/binder.h"
#include "sql/limits.h"
#include "sql/optimizer/unnest/shapes.h"
#include "sql/parser/parse.h"
#include "sql/plan/walk.h"

namespace colonnade::sql {
namespace {

using op::JoinKind;

JoinKind KindOf(const ast::FromItem& item) {
  static constexpr JoinKind kKinds[] = {JoinKind::kInner, JoinKind::kLeft, JoinKind::kRight,
                                        JoinKind::kFull};
  return kKinds[Raw(item.join)];
}

// A missing row differs from a row of NULLs only where it is used whole, as in count(t).
void MarkPresence(std::span<Range> ranges, Plan& plan, SymbolTable& symbols) {
  const Symbol present = symbols.Add(TypeId::kBoolean, "present");
  plan = MakePlan(op::Project{{{present, MakeConstant(Value::Boolean(true))}}}, std::move(plan));
  for (Range& range : ranges) {
    if (range.presence == nullptr) range.presence = MakeColumn(present);
  }
}

// Removes the column from the list.
Result<NamedValue> TakeColumn(NamedValues& columns, std::string_view name, std::string_view side) {
  const auto count = std::ranges::count(columns, name, &NamedValue::name);
  if (count == 0) {
    return Error(sqlstate::kUndefinedColumn,
                 "column \"{}\" specified in USING clause does not exist in {} table", name, side);
  }
  if (count > 1) {
    return Error(sqlstate::kAmbiguousColumn,
                 "common column name \"{}\" appears more than once in {} table", name, side);
  }
  const auto place = std::ranges::find(columns, name, &NamedValue::name);
  NamedValue column = std::move(*place);
  columns.erase(place);
  return column;
}

}  // namespace

Result<Binder::FromResult> Binder::BindJoin(const ast::FromItem& item, const Scope& outer,
                                            const Scope& lateral) {
  if ((depth_ += kDepthOfJoin) > kMaxDepth) return TooDeep();
  op::Join join{.kind = KindOf(item)};
  FromResult result = TRY(BindFromItem(*item.left, outer, lateral));
  std::vector<Range>& ranges = result.ranges;
  const size_t uses = outer.block.uses.size();
  FromResult right = TRY(BindFromItem(*item.right, outer, {outer.block, &lateral, ranges}));
  join.dependent = outer.block.uses.size() > uses &&
                   Intersect(FreeSymbolsOf(right.plan), OutputSetOf(result.plan));
  const bool pads_left = join.kind == JoinKind::kRight || join.kind == JoinKind::kFull;
  const bool pads_right = join.kind == JoinKind::kLeft || join.kind == JoinKind::kFull;
  if (join.dependent && pads_left) {
    return Error(sqlstate::kInvalidColumnReference,
                 "the join must be INNER or LEFT for a LATERAL reference")
        .At(item.position);
  }

  const size_t left_count = ranges.size();
  std::ranges::move(right.ranges, std::back_inserter(ranges));
  if (Status unique = CheckRangeNames(ranges, left_count); !unique.ok())
    return unique.error().At(item.right->position);
  op::Project merged;
  if (item.on != nullptr) {
    Block block;
    join.condition = TRY(BindCondition(*item.on, {block, &outer, ranges}, {"JOIN/ON"}));
  }
  if (pads_left) MarkPresence(std::span(ranges).first(left_count), result.plan, symbols_);
  if (pads_right) MarkPresence(std::span(ranges).subspan(left_count), right.plan, symbols_);
  if (item.natural || !item.using_columns.empty()) {
    const Result<ExprPtr> condition = BindUsing(item, ranges, left_count, merged);
    if (!condition.ok()) return condition.error().At(item.position);
    join.condition = *condition;
  }
  result.plan = TRY(PlanJoin(std::move(join), std::move(result.plan), std::move(right.plan)));
  if (!merged.columns.empty()) result.plan = MakePlan(std::move(merged), std::move(result.plan));
  depth_ -= kDepthOfJoin;
  return result;
}

// Hides the two sides' columns behind a range that has each common one once, and returns the
// condition. `merged` gets the common columns that must be computed.
Result<ExprPtr> Binder::BindUsing(const ast::FromItem& item, std::vector<Range>& ranges,
                                  size_t left_count, op::Project& merged) {
  NamedValues left = VisibleColumns(std::span(ranges).first(left_count));
  NamedValues right = VisibleColumns(std::span(ranges).subspan(left_count));
  const size_t compared = item.natural ? right.size() : item.using_columns.size();
  TRY(WorkMeter::Check((left.size() + right.size()) * (compared + sizeof(NamedValue))));
  std::vector<std::string> names;
  for (const ast::Name& name : item.using_columns) names.emplace_back(name.text);
  for (const NamedValue& column : left) {
    if (item.natural && std::ranges::count(right, column.name, &NamedValue::name) > 0)
      names.push_back(column.name);
  }

  NamedValues columns;
  Exprs equalities;
  for (const std::string& name : names) {
    if (std::ranges::count(columns, name, &NamedValue::name) > 0) {
      return Error(sqlstate::kDuplicateColumn,
                   "column name \"{}\" appears more than once in USING clause", name);
    }
    const NamedValue from_left = TRY(TakeColumn(left, name, "left"));
    const NamedValue from_right = TRY(TakeColumn(right, name, "right"));
    Exprs sides = {from_left.value, from_right.value};
    const Type type = TRY(build_.Unify(sides, "JOIN/USING"));
    equalities.push_back(TRY(build_.Operator("=", {from_left.value, from_right.value})));
    ExprPtr value = KindOf(item) == JoinKind::kFull
                        ? MakeCoalesce(type, sides)
                        : sides[KindOf(item) == JoinKind::kRight ? 1 : 0];
    if (!value->is(Expr::Kind::kColumn)) {
      const Symbol symbol = symbols_.Add(type, name);
      merged.columns.push_back({symbol, std::exchange(value, MakeColumn(symbol))});
    }
    columns.push_back(
        {name, value, from_left.declared && from_left.value->type == from_right.value->type});
  }

  for (Range& range : ranges) {
    range.needs_qualifier = true;
    // Nothing can reach them now, and each join of a chain would keep all those before it.
    if (range.name.empty()) range.columns = NamedValues();
  }
  if (!item.using_alias.empty()) {
    ranges.push_back({.name = item.using_alias.text, .columns = columns, .needs_qualifier = true});
    TRY(CheckRangeNames(ranges, ranges.size() - 1));
  }
  for (NamedValues* rest : {&left, &right}) std::ranges::move(*rest, std::back_inserter(columns));
  ranges.push_back({.columns = std::move(columns)});
  return equalities.empty() ? nullptr : MakeAnd(std::move(equalities));
}

Result<Plan> Binder::PlanJoin(op::Join join, Plan left, Plan right) {
  ExprPtr filter;
  if (join.condition != nullptr && subqueries_.AnyIn(*join.condition)) {
    if (join.kind == JoinKind::kRight) {
      join.kind = JoinKind::kLeft;
      std::swap(left, right);
    }
    if (join.kind == JoinKind::kInner) filter = std::exchange(join.condition, nullptr);
    // An outer join needs its subqueries below it: on the side that they use, or else on the right
    // side, which then depends on the left.
    for (const Symbol symbol : filter == nullptr ? SymbolsOf(*join.condition) : SymbolSet()) {
      if (subqueries_.Find(symbol) == nullptr) continue;
      const SymbolSet inputs = subqueries_.InputsOf(*MakeColumn(symbol));
      const bool uses_right = Intersect(inputs, OutputSetOf(right));
      join.dependent |= uses_right && Intersect(inputs, OutputSetOf(left));
      TRY(subqueries_.Attach(MakeColumn(symbol), uses_right ? right : left));
    }
    if (join.dependent && join.kind == JoinKind::kFull) {
      return Error(sqlstate::kFeatureNotSupported,
                   "a subquery that uses both sides of a FULL JOIN is not supported");
    }
  }
  is_correlated_ |= join.dependent;
  Plan plan = MakePlan(std::move(join), std::move(left), std::move(right));
  TRY(CheckSpine(plan));
  TRY(subqueries_.Filter(filter, plan));
  return plan;
}

}  // namespace colonnade::sql
