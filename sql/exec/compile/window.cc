#include "base/vector/compare.h"
#include "sql/exec/compile/compiler.h"
#include "sql/exec/rows/selection.h"
#include "sql/exec/sort/partitioned.h"
#include "sql/exec/window/functions.h"

namespace colonnade::sql::exec {
namespace {

struct WindowSpec {
  size_t partition_keys = 0;  // The first of the sort keys.
  std::vector<size_t> outputs;
  std::vector<WindowCall> calls;
};

// Deals rows by the hash of the partition keys, so that each morsel has whole partitions.
class WindowSort final : public PartitionedSort {
 public:
  WindowSort(std::vector<KeyOrder> orders, WindowSpec spec, Environment& environment)
      : PartitionedSort(std::move(orders), environment),
        spec_(std::move(spec)),
        result_memory_(MemoryAccount::kUnlimited, &environment.memory()) {}

 private:
  size_t PlanPartitions(size_t wanted) override { return spec_.partition_keys == 0 ? 1 : wanted; }

  std::vector<uint32_t> PartitionsOf(const Batch& rows, size_t partitions) const override {
    return HashPartitions(KeysOf(rows).first(spec_.partition_keys), rows.rows, partitions);
  }

  Result<Batch> Yield(const Batch& unsorted, std::span<const uint32_t> order,
                      FunctionContext& functions) const override {
    WindowRows rows{unsorted.Gather(order)};
    rows.partitions = Runs::Of(KeysOf(rows.batch).first(spec_.partition_keys), rows.size());
    rows.peers = Runs::Of(KeysOf(rows.batch), rows.size());
    Batch output = PickColumns(rows.batch, spec_.outputs);
    for (const WindowCall& call : spec_.calls) {
      output.columns.push_back(
          TRY(call.function->function->kind == FunctionKind::kWindow
                  ? ComputeWindowFunction(rows, call)
                  : ComputeWindowAggregate(rows, call, functions, environment(), result_memory_)));
    }
    return output;
  }

  const WindowSpec spec_;
  mutable MemoryAccount result_memory_;
};

Status CheckFrameOffset(const Value& offset) {
  if (offset.is_null()) {
    return Error(sqlstate::kNullValueNotAllowed, "a frame's offset must not be NULL");
  }
  const Value zero = Value::OfBytes(offset.type(), std::string(offset.bytes().size(), '\0'));
  if (CompareValues(offset, zero) >= 0) return Ok();
  return Error(sqlstate::kInvalidFrameOffset, "a frame's offset must not be negative");
}

}  // namespace

Result<Compiler::Stream> Compiler::Compile(const op::Window& window, Node node) {
  Stream input = TRY(Compile(node.plan.inputs[0], node.needed));
  Inputs inputs{window.partition};
  std::vector<KeyOrder> orders(window.partition.size());
  for (const SortKey& key : window.order) {
    inputs.Add(key.value);
    orders.push_back({key.descending, key.nulls_first});
  }
  const auto place_bound = [&](const op::FrameBound& bound) -> Result<FrameSpec::Bound> {
    if (bound.offset == nullptr) return FrameSpec::Bound{bound.kind};
    const Value offset = TRY(Evaluate(bound.offset));
    TRY(CheckFrameOffset(offset));
    if (bound.range_edge == nullptr) return FrameSpec::Bound{bound.kind, offset.get<int64_t>()};
    return FrameSpec::Bound{bound.kind, 0, inputs.FindOrAdd(bound.range_edge)};
  };

  Symbols layout = Among(input.layout, node.above);
  WindowSpec spec{window.partition.size(), inputs.FindOrAdd(layout)};
  for (const op::WindowCall& call : window.calls) {
    WindowCall& placed = spec.calls.emplace_back(call.function);
    for (const ExprPtr& argument : call.arguments) {
      placed.arguments.push_back(inputs.FindOrAdd(OnlyWhere(call.filter, argument)));
    }
    if (call.filter != nullptr) placed.filter = inputs.FindOrAdd(call.filter);
    placed.frame = {call.frame.unit,
                    TRY(place_bound(call.frame.start)),
                    TRY(place_bound(call.frame.end)),
                    call.frame.exclusion,
                    window.partition.size(),
                    window.order.empty() ? KeyOrder() : orders.back()};
    layout.push_back(call.symbol);
  }

  Compute(input, std::move(inputs.exprs));
  const auto sort = std::make_shared<WindowSort>(std::move(orders), std::move(spec), environment_);
  Drain(std::move(input), sort);
  return From(sort, std::move(layout));
}

}  // namespace colonnade::sql::exec
