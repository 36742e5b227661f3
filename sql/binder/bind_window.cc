#include <algorithm>
#include <utility>

#include "base/types/type_name.h"
#include "sql/binder/binder.h"

namespace colonnade::sql {
namespace {

// The window with what it takes from the named ones that it builds on.
Result<ast::Window> Complete(ast::Window window, ast::List<ast::Window> named) {
  while (!window.base.empty()) {
    const ast::Name name = window.base;
    const auto base =
        std::ranges::find(named, name.text, [](const ast::Window& one) { return one.name.text; });
    if (base == named.end()) {
      return Error(sqlstate::kUndefinedObject, "window \"{}\" does not exist", name.text)
          .At(name.position);
    }
    named = named.first(base - named.begin());
    if (window.is_base_itself) {
      window = *base;
      continue;
    }
    if (!window.partition_by.empty() || (!window.order_by.empty() && !base->order_by.empty()) ||
        base->frame) {
      return Error(sqlstate::kWindowingError, "cannot override the {} of window \"{}\"",
                   base->frame                   ? "frame"
                   : window.partition_by.empty() ? "ORDER BY"
                                                 : "PARTITION BY",
                   name.text)
          .At(name.position);
    }
    window.base = base->base;
    window.partition_by = base->partition_by;
    if (window.order_by.empty()) window.order_by = base->order_by;
  }
  return window;
}

bool SameBound(const op::FrameBound& a, const op::FrameBound& b) {
  return a.kind == b.kind && SameOrBothNull(a.offset, b.offset);
}

bool SameCall(const op::WindowCall& a, const op::WindowCall& b) {
  return *a.function == *b.function && AllSame(a.arguments, b.arguments) &&
         SameOrBothNull(a.filter, b.filter) && a.frame.unit == b.frame.unit &&
         a.frame.exclusion == b.frame.exclusion && SameBound(a.frame.start, b.frame.start) &&
         SameBound(a.frame.end, b.frame.end);
}

op::Window& FindOrAdd(std::vector<Operation>& windows, op::Window window) {
  for (Operation& operation : windows) {
    auto& other = std::get<op::Window>(operation);
    if (AllSame(window.partition, other.partition) && SameKeys(window.order, other.order))
      return other;
  }
  return std::get<op::Window>(windows.emplace_back(std::move(window)));
}

}  // namespace

Result<ExprPtr> Binder::BindWindowCall(const ast::Expr& expr, const Scope& scope) {
  Block& block = scope.block;
  if (!block.clause.windows) {
    const bool in_aggregate = block.clause.name == kAggregateArguments.name;
    return Error(in_aggregate ? sqlstate::kGroupingError : sqlstate::kWindowingError,
                 "window functions are not allowed in {}", block.clause.name);
  }
  op::AggregateCall parts = TRY(BindAggregateParts(expr, scope));
  if (parts.distinct || !parts.order.empty()) {
    return Error(sqlstate::kFeatureNotSupported, "{} is not supported for window functions",
                 parts.distinct            ? "DISTINCT"
                 : expr.call->within_group ? "WITHIN GROUP"
                                           : "an aggregate's ORDER BY");
  }
  if (parts.filter != nullptr && parts.function->function->kind == FunctionKind::kWindow) {
    return Error(sqlstate::kFeatureNotSupported,
                 "FILTER is not supported for non-aggregate window functions");
  }

  const ast::Window written = TRY(Complete(*expr.call->over, block.named_windows));
  const InClause in_clause(block, {"window definitions", block.clause.aggregates});
  op::Window window{.order = TRY(BindSortKeys(written.order_by, scope))};
  for (const ExprPtr& key : TRY(BindAll(written.partition_by, scope)))
    window.partition.push_back(TRY(build_.Comparable(key)));
  op::WindowCall call{
      .function = parts.function, .arguments = std::move(parts.arguments), .filter = parts.filter};
  if (written.frame) call.frame = TRY(BindFrame(*written.frame, window, scope));

  std::vector<op::WindowCall>& calls = FindOrAdd(block.windows, std::move(window)).calls;
  for (const op::WindowCall& other : calls) {
    if (SameCall(call, other)) return MakeColumn(other.symbol);
  }
  size_t count = 0;
  for (const Operation& other : block.windows) count += std::get<op::Window>(other).calls.size();
  TRY(CheckCallCount(count));
  call.symbol = symbols_.Add(call.function->result_type, std::string(expr.text));
  return MakeColumn(calls.emplace_back(std::move(call)).symbol);
}

Result<op::Frame> Binder::BindFrame(const ast::Frame& written, op::Window& window,
                                    const Scope& scope) {
  using Unit = op::Frame::Unit;
  // The parser's enumerations list the same cases in the same order.
  op::Frame frame{.unit = static_cast<Unit>(written.unit),
                  .exclusion = static_cast<op::Frame::Exclusion>(written.exclusion)};
  if (frame.unit == Unit::kGroups && window.order.empty()) {
    return Error(sqlstate::kWindowingError, "GROUPS mode requires an ORDER BY clause");
  }
  const InClause in_clause(scope.block, {.name = "a window frame", .subqueries = false});
  for (const auto& [from, to] :
       {std::pair(&written.start, &frame.start), std::pair(&written.end, &frame.end)}) {
    to->kind = static_cast<op::FrameBound::Kind>(from->kind);
    if (from->offset == nullptr) continue;
    to->offset = TRY(BindExpr(*from->offset, scope));
    if (!SymbolsOf(*to->offset).empty()) {
      return Error(sqlstate::kInvalidColumnReference, "a frame's offset must not contain variables")
          .At(from->offset->position);
    }
    if (frame.unit != Unit::kRange)
      to->offset = TRY(build_.Require(to->offset, TypeId::kBigint, "a window frame"));
  }
  if (frame.unit == Unit::kRange && (frame.start.offset || frame.end.offset)) {
    if (window.order.size() != 1) {
      return Error(sqlstate::kWindowingError,
                   "RANGE with an offset requires exactly one ORDER BY column");
    }
    TRY(BindRangeEdges(frame, window.order[0]));
  }
  return frame;
}

// Also widens the key, so that adding an offset neither overflows nor wraps around midnight.
Status Binder::BindRangeEdges(op::Frame& frame, SortKey& key) {
  const Type type = key.value->type;
  const bool is_temporal =
      CategoryOf(type) == TypeCategory::kDateTime || type.is(TypeId::kInterval);
  const Type offset_type = is_temporal       ? TypeId::kInterval
                           : IsInteger(type) ? TypeId::kBigint
                           : IsFloat(type)   ? TypeId::kDouble
                                             : TypeId::kNumeric;
  const Type wider = type.is(TypeId::kBigint) ? Type::Decimal(Type::kMaxInt64Digits + 2, 0)
                     : type.is(TypeId::kTime) || IsInteger(type) || IsFloat(type) ? offset_type
                                                                                  : type;
  Exprs values = {TRY(build_.Cast(key.value, wider))};
  std::vector<op::FrameBound*> bounds;
  for (op::FrameBound* bound : {&frame.start, &frame.end}) {
    if (bound->offset == nullptr) continue;
    if ((!is_temporal && CategoryOf(type) != TypeCategory::kNumber) ||
        !CanCast(bound->offset->type, offset_type, CastContext::kImplicit)) {
      return Error(sqlstate::kFeatureNotSupported,
                   "RANGE with an offset of type {} is not supported for column type {}",
                   TypeName(bound->offset->type), TypeName(type));
    }
    bound->offset = TRY(build_.Cast(bound->offset, offset_type));
    const bool adds = (bound->kind == op::FrameBound::Kind::kFollowing) != key.descending;
    values.push_back(TRY(build_.Operator(adds ? "+" : "-", {values[0], bound->offset})));
    bounds.push_back(bound);
  }
  TRY(build_.Unify(values, "RANGE"));
  key.value = values[0];
  for (size_t i = 0; i < bounds.size(); ++i) bounds[i]->range_edge = values[i + 1];
  return Ok();
}

}  // namespace colonnade::sql
