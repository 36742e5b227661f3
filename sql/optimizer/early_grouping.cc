#include "sql/optimizer/early_grouping.h"

#include <algorithm>
#include <array>
#include <memory>
#include <optional>
#include <utility>

#include "base/types/type_name.h"
#include "sql/function/resolve.h"
#include "sql/optimizer/passes.h"
#include "sql/plan/walk.h"

namespace colonnade::sql::optimizer {
namespace {

constexpr double kFewestRowsInGroup = 8;
// A join that drops more of the side's rows does better to filter its scan.
constexpr double kLeastShareJoined = 0.8;

// Values that are equal cannot be told apart, as 1.0 and 1.00 or 0 and -0 can.
bool HasOneFormOfEachValue(Type type) {
  return IsInteger(type) || type.is_decimal() || type.is(TypeId::kDate) || type.is(TypeId::kText) ||
         type.is(TypeId::kVarchar) || type.is(TypeId::kUuid) || type.is(TypeId::kBoolean) ||
         type.is(TypeId::kTimestamp) || type.is(TypeId::kTimestampTz);
}

const std::string& NameOf(const op::AggregateCall& call) { return call.function->function->name; }

// It now also sees rows that the join drops, so it must not be able to fail.
bool MayGoFirst(const op::AggregateCall& call, const SymbolSet& side) {
  if (call.distinct || call.filter != nullptr || !call.order.empty()) return false;
  if (call.arguments.empty()) return NameOf(call) == "count";
  const Expr& argument = *call.arguments[0];
  if (!argument.is(Expr::Kind::kColumn) || !side.contains(argument.symbol)) return false;
  if (NameOf(call) == "sum") {
    return IsInteger(argument.type) ||
           (argument.type.is_decimal() && argument.type.precision <= Type::kMaxInt64Digits);
  }
  return NameOf(call) == "count" ||
         ((NameOf(call) == "min" || NameOf(call) == "max") && HasOneFormOfEachValue(argument.type));
}

// The side's columns that the join and the grouping use. Empty if it cannot be grouped by them.
SymbolSet KeysOfSide(const op::Aggregate& aggregate, const op::Join& join, const SymbolSet& side) {
  SymbolSet keys = SymbolsOf(*join.condition);
  for (const Assignment& key : aggregate.keys) {
    if (key.value->is_volatile) return {};
    CollectSymbols(*key.value, keys);
  }
  std::erase_if(keys, [&](Symbol key) { return !side.contains(key); });
  const auto is_plain = [](Symbol key) { return HasOneFormOfEachValue(key.type); };
  const auto may_go = [&](const op::AggregateCall& call) { return MayGoFirst(call, side); };
  return std::ranges::all_of(keys, is_plain) && std::ranges::all_of(aggregate.calls, may_go)
             ? keys
             : SymbolSet();
}

struct Stages {
  op::Aggregate early;
  op::Aggregate late;
  op::Project finish;
  Substitution new_keys;
};

// Makes it the early call, and adds what puts that one's results together.
Status Split(op::AggregateCall call, Stages& stages, Estimator& estimator) {
  const Symbol result = call.symbol;
  const bool counts = NameOf(call) == "count";
  const auto or_else = [](ExprPtr count, int64_t otherwise) {
    return MakeCoalesce(TypeId::kBigint,
                        {std::move(count), MakeConstant(Value::Bigint(otherwise))});
  };
  call.symbol = estimator.AddSymbol(result, result.type);
  ExprPtr part = MakeColumn(call.symbol);
  // A row that an outer join has padded is one row.
  if (call.arguments.empty()) part = or_else(part, 1);

  const auto merge = std::make_shared<const BoundFunction>(
      TRY(ResolveFunction(counts ? "sum" : NameOf(call), std::array{Argument{result.type}})));
  if (merge->argument_types[0] != result.type)
    return Error(sqlstate::kInternalError, "needs a cast");
  const bool is_finished = !counts && merge->result_type == result.type;
  const Symbol merged = is_finished ? result : estimator.AddSymbol(result, merge->result_type);
  stages.early.calls.push_back(std::move(call));
  stages.late.calls.push_back({merged, merge, {part}});
  if (is_finished) return Ok();
  const ExprPtr whole = MakeCall(TRY(ResolveCast(merged.type, result.type, CastContext::kExplicit)),
                                 {MakeColumn(merged)});
  stages.finish.columns.push_back({result, counts ? or_else(whole, 0) : whole});
  return Ok();
}

Result<Stages> StagesOf(const op::Aggregate& aggregate, const SymbolSet& keys,
                        Estimator& estimator) {
  Stages stages;
  for (const Symbol key : keys) {
    stages.early.keys.push_back({estimator.AddSymbol(key, key.type), MakeColumn(key)});
    stages.new_keys[key] = MakeColumn(stages.early.keys.back().symbol);
  }
  for (const auto& [symbol, value] : aggregate.keys) {
    stages.late.keys.push_back({symbol, Substitute(value, stages.new_keys)});
  }
  for (const op::AggregateCall& call : aggregate.calls) TRY(Split(call, stages, estimator));
  return stages;
}

void Apply(Stages stages, size_t side, Plan& plan, Estimator& estimator) {
  Plan& joined = plan.inputs[0];
  Plan& input = joined.inputs[side];
  const double rows_before = input.estimated_rows;
  input = MakePlan(std::move(stages.early), std::move(input));
  estimator.Estimate(input);
  op::Join& join = *joined.as<op::Join>();
  join.condition = Substitute(join.condition, stages.new_keys);
  joined.estimated_rows =
      std::max(joined.estimated_rows * input.estimated_rows / rows_before,
               join.kind == op::JoinKind::kLeft ? joined.inputs[0].estimated_rows : 1);
  PickBuildSide(joined);
  plan.operation = std::move(stages.late);
  estimator.Estimate(plan);
  if (stages.finish.columns.empty()) return;
  plan = MakePlan(std::move(stages.finish), std::move(plan));
  estimator.Estimate(plan);
}

}  // namespace

bool GroupBeforeJoin(Plan& plan, Estimator& estimator) {
  const op::Aggregate& aggregate = *plan.as<op::Aggregate>();
  const Plan& joined = plan.inputs[0];
  const auto* join = joined.as<op::Join>();
  if (join == nullptr || join->condition == nullptr || join->condition->is_volatile ||
      (join->kind != op::JoinKind::kInner && join->kind != op::JoinKind::kLeft) ||
      aggregate.calls.empty() || !aggregate.grouping_sets.empty()) {
    return false;
  }
  for (const size_t side : {0, 1}) {
    const double rows = joined.inputs[side].estimated_rows;
    const SymbolSet keys = KeysOfSide(aggregate, *join, OutputSetOf(joined.inputs[side]));
    double groups = 1;
    for (const Symbol key : keys) groups *= estimator.Distinct(key, rows);
    if (keys.empty() || groups * kFewestRowsInGroup > rows ||
        joined.estimated_rows < kLeastShareJoined * rows)
      continue;
    Result<Stages> stages = StagesOf(aggregate, keys, estimator);
    if (!stages.ok()) continue;
    Apply(*std::move(stages), side, plan, estimator);
    return true;
  }
  return false;
}

}  // namespace colonnade::sql::optimizer
