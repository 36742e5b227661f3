#include <algorithm>
#include <numeric>

#include "sql/exec/rows/row_store.h"
#include "sql/exec/rows/selection.h"
#include "sql/exec/window/functions.h"
#include "sql/exec/window/state_builder.h"

namespace colonnade::sql::exec {
namespace {

using Kind = op::FrameBound::Kind;

Result<Vector> FromPrefixes(const WindowRows& rows, const WindowCall& call,
                            FunctionContext& functions, const Environment& environment) {
  const Frames frames = Frames::Of(rows, call.frame);
  const uint32_t count = rows.size();
  StateBuilder states(call, count + 1, environment);
  TRY(states.Add(rows.batch, Selection::All(count).rows()));
  std::vector<uint32_t> picks(count);
  for (uint32_t row = 0; row < count; ++row) {
    const RowSpan frame = frames.spans[row];
    if (row > frame.begin) TRY(states.Combine(row, row - 1));
    picks[row] = frame.end > frame.begin ? frame.end - 1 : count;
  }
  return TRY(states.Finish(0, functions)).Gather(picks);
}

Result<Vector> FromTree(const WindowRows& rows, const WindowCall& call, FunctionContext& functions,
                        const Environment& environment) {
  const uint32_t count = rows.size();
  TRY(CheckRowCount(uint64_t{3} * count));
  std::vector<uint32_t> leaves(count);
  std::iota(leaves.begin(), leaves.end(), count);
  StateBuilder states(call, size_t{3} * count, environment);
  TRY(states.Add(rows.batch, leaves));
  return states.FinishFrames(count, Frames::Of(rows, call.frame), functions);
}

// For a function that needs all its rows: once for each frame that differs from the one before.
Result<Vector> ReduceFrames(const WindowRows& rows, const WindowCall& call,
                            FunctionContext& functions, const Environment& environment,
                            MemoryAccount& result_memory) {
  const Frames frames = Frames::Of(rows, call.frame);
  const Batch arguments = PickColumns(rows.batch, call.arguments);
  const Vector filter = call.filter ? rows.batch.columns[*call.filter]
                                    : Vector::Constant(Value::Boolean(true), rows.size());
  const VectorView<uint8_t> passes = filter.view<uint8_t>();
  std::vector<Vector> values;
  std::vector<uint32_t> picks(rows.size());
  std::vector<uint32_t> members;
  for (size_t row = 0; row < rows.size(); ++row) {
    if (row == 0 || !std::ranges::equal(frames[row], frames[row - 1])) {
      TRY(environment.CheckCancelled());
      members.clear();
      for (const RowSpan piece : frames[row]) {
        for (uint32_t member = piece.begin; member < piece.end; ++member) {
          if (!passes.is_null(member) && passes[member] != 0) members.push_back(member);
        }
      }
      const RowSpan all = {0, static_cast<uint32_t>(members.size())};
      TRY(result_memory.Reserve(4 * sizeof(Vector)));
      values.push_back(TRY(aggregate::ImplementationOf(*call.function)
                               .reduce({arguments.Gather(members),
                                        {&all, 1},
                                        call.function->result_type,
                                        functions,
                                        result_memory})));
    }
    picks[row] = values.size() - 1;
  }
  return Concatenate(call.function->result_type, values).Gather(picks);
}

}  // namespace

Result<Vector> ComputeWindowAggregate(const WindowRows& rows, const WindowCall& call,
                                      FunctionContext& functions, const Environment& environment,
                                      MemoryAccount& result_memory) {
  if (aggregate::MakeAccumulator(*call.function) == nullptr) {
    return ReduceFrames(rows, call, functions, environment, result_memory);
  }
  const FrameSpec& frame = call.frame;
  if (frame.start.kind != Kind::kUnboundedPreceding ||
      frame.exclusion != op::Frame::Exclusion::kNone) {
    return FromTree(rows, call, functions, environment);
  }
  const bool all_peers = frame.unit != op::Frame::Unit::kRows &&
                         frame.end.kind == Kind::kCurrentRow &&
                         rows.peers.size() == rows.partitions.size();
  if (frame.end.kind != Kind::kUnboundedFollowing && !all_peers) {
    return FromPrefixes(rows, call, functions, environment);
  }
  StateBuilder states(call, rows.partitions.size(), environment);
  TRY(states.Add(rows.batch, rows.partitions.number));
  return TRY(states.Finish(0, functions)).Gather(rows.partitions.number);
}

}  // namespace colonnade::sql::exec
