#include <algorithm>
#include <limits>

#include "sql/aggregate/accumulator.h"
#include "sql/function/resolve.h"
#include "sql/optimizer/passes.h"
#include "sql/plan/walk.h"

// The passes that exchange a few operations for others.
namespace colonnade::sql::optimizer {
namespace {

struct Readers {
  std::vector<Plan*> scans;
  bool repeated = false;  // One is in the step of a recursion.
};

void FindReaders(Plan& plan, uint32_t cte, bool in_recursion, Readers& readers) {
  if (const auto* scan = plan.as<op::CteScan>(); scan != nullptr && scan->cte == cte) {
    readers.scans.push_back(&plan);
    readers.repeated |= in_recursion;
  }
  for (size_t i = 0; i < plan.inputs.size(); ++i) {
    FindReaders(plan.inputs[i], cte, in_recursion || (plan.as<op::Recursive>() && i == 1), readers);
  }
}

// Numbers the copies of each row, so that a join can pair them off.
Status NumberCopies(Plan& plan, Symbols& columns, SymbolTable& symbols) {
  op::Window window;
  for (const Symbol column : columns) window.partition.push_back(MakeColumn(column));
  columns.push_back(symbols.Add(TypeId::kBigint, "copy"));
  window.calls.push_back({columns.back(), std::make_shared<const BoundFunction>(
                                              TRY(ResolveFunction("row_number", {})))});
  plan = MakePlan(std::move(window), std::move(plan));
  return Ok();
}

}  // namespace

std::optional<uint64_t> ConstantCount(const ExprPtr& expr) {
  if (expr == nullptr || !expr->is(Expr::Kind::kConstant) || expr->value.is_null() ||
      expr->value.get<int64_t>() < 0 ||
      expr->value.get<int64_t>() > std::numeric_limits<int32_t>::max()) {
    return std::nullopt;
  }
  return expr->value.get<int64_t>();
}

void InlineCtes(Plan& plan) {
  for (Plan& input : plan.inputs) InlineCtes(input);
  const auto* with = plan.as<op::With>();
  if (with == nullptr) return;
  Readers readers;
  FindReaders(plan.inputs[1], with->cte, false, readers);
  if (readers.scans.size() > 1 || readers.repeated) return;
  if (!readers.scans.empty()) {
    if (DepthOf(plan.inputs[0]) + DepthOf(plan.inputs[1]) > kMaxPlanDepth) return;
    Plan& scan = *readers.scans[0];
    scan = MakePlan(Renaming(scan.as<op::CteScan>()->symbols, with->symbols),
                    std::move(plan.inputs[0]));
  }
  ReplaceByInput(plan, 1);
}

Status LowerSetOperations(Plan& plan, SymbolTable& symbols) {
  using enum op::SetOperation::Kind;
  for (Plan& input : plan.inputs) TRY(LowerSetOperations(input, symbols));
  if (!plan.as<op::SetOperation>() || plan.as<op::SetOperation>()->kind == kUnionAll) return Ok();

  op::SetOperation operation = std::move(*plan.as<op::SetOperation>());
  const bool all = operation.kind == kIntersectAll || operation.kind == kExceptAll;
  for (size_t side = 0; side < 2; ++side) {
    Symbols& columns = operation.input_symbols[side];
    if (all) {
      TRY(NumberCopies(plan.inputs[side], columns, symbols));
      continue;
    }
    op::Aggregate distinct;
    for (Symbol& column : columns) {
      distinct.keys.push_back({symbols.AddLike(column), MakeColumn(column)});
      column = distinct.keys.back().symbol;
    }
    plan.inputs[side] = MakePlan(std::move(distinct), std::move(plan.inputs[side]));
  }
  const Symbols& left = operation.input_symbols[0];
  std::vector<ExprPtr> same;
  for (size_t i = 0; i < left.size(); ++i) {
    same.push_back(MakeCompare(Comparison::kNotDistinct, MakeColumn(left[i]),
                               MakeColumn(operation.input_symbols[1][i])));
  }
  const bool intersect = operation.kind == kIntersect || operation.kind == kIntersectAll;
  plan.operation = op::Join{intersect ? op::JoinKind::kSemi : op::JoinKind::kAnti, Conjoin(same)};
  plan = MakePlan(Renaming(operation.symbols, left), std::move(plan));
  return Ok();
}

void HoistDistinct(Plan& plan, SymbolTable& symbols) {
  for (Plan& input : plan.inputs) HoistDistinct(input, symbols);
  auto* aggregate = plan.as<op::Aggregate>();
  // With keys, the groups' distinct values are spread over the threads anyway.
  if (aggregate == nullptr || !aggregate->keys.empty() || aggregate->calls.empty()) return;
  const std::vector<ExprPtr> arguments = aggregate->calls[0].arguments;
  const auto is_alike = [&](const op::AggregateCall& call) {
    return call.distinct && call.filter == nullptr && call.order.empty() &&
           !aggregate::ImplementationOf(*call.function).depends_on_order &&
           call.arguments.size() == 1 && Same(*call.arguments[0], *arguments[0]);
  };
  if (!std::ranges::all_of(aggregate->calls, is_alike)) return;
  const Symbol value = symbols.Add(arguments[0]->type, "distinct");
  for (op::AggregateCall& call : aggregate->calls) {
    call.distinct = false;
    call.arguments = {MakeColumn(value)};
  }
  plan.inputs[0] = MakePlan(op::Aggregate{{{value, arguments[0]}}}, std::move(plan.inputs[0]));
}

void PushDownLimits(Plan& plan) {
  // Rows above a limit wait in memory, which only pays for a few.
  constexpr uint64_t kMostToComputeLate = 1 << 16;
  const auto* limit = plan.as<op::Limit>();
  const std::optional<uint64_t> count = limit ? ConstantCount(limit->count) : std::nullopt;
  if (count && *count <= kMostToComputeLate && plan.inputs[0].as<op::Project>()) {
    std::swap(plan.operation, plan.inputs[0].operation);
    plan.inputs[0].estimated_rows = plan.estimated_rows;
  } else if (count) {
    Plan* below = &plan.inputs[0];
    while (below->as<op::Project>()) below = &below->inputs[0];
    const std::optional<uint64_t> offset = limit->offset ? ConstantCount(limit->offset) : 0;
    if (auto* sort = below->as<op::Sort>(); sort != nullptr && offset) sort->top = *count + *offset;
  }
  for (Plan& input : plan.inputs) PushDownLimits(input);
}

}  // namespace colonnade::sql::optimizer
