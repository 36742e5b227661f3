#include <algorithm>
#include <numeric>

#include "sql/exec/rows/row_store.h"
#include "sql/exec/rows/selection.h"
#include "sql/exec/window/functions.h"

namespace colonnade::sql::exec {
namespace {

using aggregate::Accumulator;
using Kind = op::FrameBound::Kind;

// Builds the states of all frames out of one state for each row.
class FrameAggregator {
 public:
  FrameAggregator(std::unique_ptr<Accumulator> states, const WindowRows& rows,
                  const WindowCall& call, FunctionContext& functions,
                  const Environment& environment)
      : states_(std::move(states)),
        rows_(rows),
        call_(call),
        functions_(functions),
        environment_(environment),
        charge_(environment.memory()) {}

  Result<Vector> Compute() {
    const FrameSpec& frame = call_.frame;
    if (frame.start.kind != Kind::kUnboundedPreceding ||
        frame.exclusion != op::Frame::Exclusion::kNone) {
      return FromTree(Frames::Of(rows_, frame));
    }
    const bool all_peers = frame.unit != op::Frame::Unit::kRows &&
                           frame.end.kind == Kind::kCurrentRow &&
                           rows_.peers.size() == rows_.partitions.size();
    if (frame.end.kind != Kind::kUnboundedFollowing && !all_peers) {
      return FromPrefixes(Frames::Of(rows_, frame));
    }
    TRY(Load(rows_.partitions.size(), rows_.partitions.number));
    return TRY(states_->Finish(0, functions_)).Gather(rows_.partitions.number);
  }

 private:
  // Makes so many states, and adds each row to the one that it is given.
  Status Load(size_t states, std::span<const uint32_t> groups) {
    states_->Resize(states);
    const Batch arguments = PickColumns(rows_.batch, call_.arguments);
    const Selection passed = call_.filter ? SelectTrue(rows_.batch.columns[*call_.filter])
                                          : Selection::All(rows_.size());
    Selection targets = Compose(groups, passed);
    const Batch kept = KeepRows(arguments, passed);
    for (size_t first = 0; first < kept.rows; first += kBatchRows) {
      TRY(states_->Update(kept.Slice(first, std::min(kBatchRows, kept.rows - first)),
                          targets.data() + first));
      TRY(charge_.Set(states_->bytes()));
    }
    return Ok();
  }

  Status Combine(uint32_t target, uint32_t source) {
    targets_.push_back(target);
    sources_.push_back(source);
    return targets_.size() < kBatchRows ? Ok() : Flush();
  }

  Status Flush() {
    TRY(states_->Combine(targets_, sources_));
    targets_.clear();
    sources_.clear();
    TRY(charge_.Set(states_->bytes()));
    return environment_.CheckCancelled();
  }

  Result<Vector> FromPrefixes(const Frames& frames) {
    const uint32_t count = rows_.size();
    TRY(Load(count + 1, Selection::All(count).rows()));
    std::vector<uint32_t> picks(count);
    for (uint32_t row = 0; row < count; ++row) {
      const RowSpan frame = frames.spans[row];
      if (row > frame.begin) TRY(Combine(row, row - 1));
      picks[row] = frame.end > frame.begin ? frame.end - 1 : count;
    }
    TRY(Flush());
    return TRY(states_->Finish(0, functions_)).Gather(picks);
  }

  // A segment tree: node i has the children 2i and 2i + 1, the rows are the leaves from `count`,
  // and the results follow them.
  Result<Vector> FromTree(const Frames& frames) {
    constexpr uint32_t kMostToAddInOrder = 32;
    const uint32_t count = rows_.size();
    TRY(CheckRowCount(uint64_t{3} * count));
    std::vector<uint32_t> leaves(count);
    std::iota(leaves.begin(), leaves.end(), count);
    TRY(Load(size_t{3} * count, leaves));
    for (uint32_t node = count - 1; node > 0; --node) {
      TRY(Combine(node, 2 * node));
      TRY(Combine(node, 2 * node + 1));
    }
    for (uint32_t row = 0; row < count; ++row) {
      const uint32_t result = 2 * count + row;
      for (const RowSpan piece : frames[row]) {
        uint32_t low = piece.begin + count;
        uint32_t high = piece.end + count;
        if (high - low <= kMostToAddInOrder) {
          while (low < high) TRY(Combine(result, low++));
        }
        for (; low < high; low /= 2, high /= 2) {
          if (low % 2 == 1) TRY(Combine(result, low++));
          if (high % 2 == 1) TRY(Combine(result, --high));
        }
      }
    }
    TRY(Flush());
    return states_->Finish(size_t{2} * count, functions_);
  }

  const std::unique_ptr<Accumulator> states_;
  const WindowRows& rows_;
  const WindowCall& call_;
  FunctionContext& functions_;
  const Environment& environment_;
  MemoryCharge charge_;
  std::vector<uint32_t> targets_;
  std::vector<uint32_t> sources_;
};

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
  std::unique_ptr<Accumulator> states = aggregate::MakeAccumulator(*call.function);
  if (states == nullptr) return ReduceFrames(rows, call, functions, environment, result_memory);
  return FrameAggregator(std::move(states), rows, call, functions, environment).Compute();
}

}  // namespace colonnade::sql::exec
