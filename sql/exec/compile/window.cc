#include "base/types/text_output.h"
#include "base/vector/compare.h"
#include "sql/exec/compile/compiler.h"
#include "sql/exec/window/window_sort.h"

namespace colonnade::sql::exec {
namespace {

Status CheckFrameOffset(const Value& offset) {
  if (offset.is_null()) {
    return Error(sqlstate::kNullValueNotAllowed, "a frame's offset must not be NULL");
  }
  const Value zero = Value::OfBytes(offset.type(), std::string(offset.bytes().size(), '\0'));
  if (CompareValues(offset, zero) >= 0 && ToText(offset) != "NaN") return Ok();
  return Error(sqlstate::kInvalidFrameOffset, "a frame's offset must not be negative or NaN");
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
  WindowSpec spec{window.partition.size(), orders.size(), inputs.FindOrAdd(layout)};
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
