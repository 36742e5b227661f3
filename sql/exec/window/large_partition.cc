#include "sql/exec/window/large_partition.h"

#include <algorithm>
#include <numeric>

#include "sql/exec/rows/row_store.h"
#include "sql/exec/rows/selection.h"
#include "sql/exec/window/state_builder.h"

namespace colonnade::sql::exec {
namespace {

using Kind = op::FrameBound::Kind;
using Unit = op::Frame::Unit;

const WindowCall kPeers = {
    .frame = {
        Unit::kGroups, {Kind::kCurrentRow}, {Kind::kCurrentRow}, op::Frame::Exclusion::kNone}};

int64_t PeerGroupOf(const Batch& rows, size_t row) {
  return rows.columns.back().values<int64_t>()[row];
}

}  // namespace

// The first row that is not before the edge. It is seldom far from the last one.
template <typename IsBefore>
Result<uint32_t> LargePartition::Edge::Search(IsBefore is_before) {
  const uint32_t from = last_;
  for (; last_ < rows_.size(); ++last_) {
    const size_t row = TRY(cursor_.Seek(last_));
    if (!is_before(cursor_.block(), row)) break;
  }
  // Adding months to a time does not always keep the order.
  for (; last_ <= from && last_ > 0 && spec_.unit == Unit::kRange; --last_) {
    const size_t row = TRY(behind_.Seek(last_ - 1));
    if (is_before(behind_.block(), row)) break;
  }
  return last_;
}

Result<uint32_t> LargePartition::Edge::Find(const WindowSlice& slice, uint32_t row) {
  const FrameSpec::Bound& bound = is_end_ ? spec_.end : spec_.start;
  if (bound.kind == Kind::kUnboundedPreceding) return 0;
  if (bound.kind == Kind::kUnboundedFollowing) return rows_.size();
  const int64_t step = spec_.StepOf(is_end_, rows_.size());
  if (spec_.unit == Unit::kRows) {
    return std::clamp<int64_t>(slice.first + row + step, 0, rows_.size());
  }
  if (spec_.GoesByValue(is_end_, slice.batch, row)) {
    return Search([&](const Batch& others, size_t other) {
      return spec_.IsBeforeEdge(is_end_, others, other, slice.batch, row);
    });
  }
  const int64_t group = PeerGroupOf(slice.batch, row) + step;
  return Search(
      [&](const Batch& others, size_t other) { return PeerGroupOf(others, other) < group; });
}

bool LargePartition::Suits(const WindowSpec& spec) {
  return std::ranges::all_of(spec.calls, [](const WindowCall& call) {
    return !call.is_aggregate() || aggregate::MakeAccumulator(*call.function) != nullptr;
  });
}

LargePartition::LargePartition(const WindowSpec& spec, FunctionContext& functions,
                               Environment& environment)
    : spec_(spec),
      functions_(functions),
      environment_(environment),
      charge_(environment.memory()),
      rows_(environment),
      peers_{kPeers, {rows_, kPeers.frame, false}, {rows_, kPeers.frame, true}} {
  for (const WindowCall& call : spec.calls) {
    calls_.push_back({call, {rows_, call.frame, false}, {rows_, call.frame, true}});
  }
}

Status LargePartition::Append(Batch rows) {
  if (rows.rows == 0) return Ok();
  const Runs peers = Runs::After(last_keys_, ColumnRange(rows, 0, spec_.sort_keys));
  last_keys_ = Compact(ColumnRange(rows, 0, spec_.sort_keys).Slice(rows.rows - 1, 1));
  Vector& groups = rows.columns.emplace_back(Vector::Allocate(TypeId::kBigint, rows.rows));
  for (size_t row = 0; row < rows.rows; ++row) {
    groups.mutable_values<int64_t>()[row] = peer_groups_ + peers.number[row];
  }
  peer_groups_ += peers.number.back();
  return rows_.Append(rows);
}

Result<std::optional<Batch>> LargePartition::Next() {
  TRY(rows_.Flush());
  if (next_to_summarise_ < rows_.blocks() &&
      std::ranges::any_of(spec_.calls, &WindowCall::is_aggregate)) {
    TRY(Summarise(next_to_summarise_++));
    return Batch();
  }
  if (next_to_compute_ == rows_.blocks()) return std::nullopt;
  return TRY(Compute(next_to_compute_++));
}

Status LargePartition::Summarise(size_t block) {
  const Batch rows = TRY(rows_.Load(block));
  for (Call& call : calls_) {
    if (!call.call.is_aggregate()) continue;
    StateBuilder state(call.call, 1, environment_);
    TRY(state.Add(rows, std::vector<uint32_t>(rows.rows)));
    const Batch& saved = call.block_states.emplace_back(TRY(state.Export()));
    TRY(charge_.Grow(saved.EstimateBytes() + sizeof(Vector)));
    if (block + 1 == rows_.blocks()) call.block_states = {Concatenate(call.block_states)};
  }
  return Ok();
}

Result<Frames> LargePartition::FramesOf(Call& call, const WindowSlice& slice) {
  Frames frames = Frames::For(call.call.frame);
  for (uint32_t row = 0; row < slice.batch.rows; ++row) {
    const uint32_t begin = TRY(call.start.Find(slice, row));
    const uint32_t end = TRY(call.end.Find(slice, row));
    frames.Add(call.call.frame, {begin, end}, slice.first + row,
               slice.peers.empty() ? RowSpan() : slice.peers[row]);
  }
  return frames;
}

Result<Batch> LargePartition::Compute(size_t block) {
  WindowSlice slice{rows_, TRY(rows_.Load(block)), rows_.StartOf(block)};
  slice.peers = TRY(FramesOf(peers_, slice)).spans;
  Batch output = PickColumns(slice.batch, spec_.outputs);
  for (Call& call : calls_) {
    slice.frames = call.call.uses_frame() ? TRY(FramesOf(call, slice)) : Frames();
    output.columns.push_back(TRY(call.call.is_aggregate()
                                     ? Aggregate(call, slice.frames)
                                     : ComputeWindowFunction(slice, call.call)));
  }
  return output;
}

// Takes as many frames at a time as have their ends within a few blocks.
Result<Vector> LargePartition::Aggregate(const Call& call, const Frames& frames) {
  constexpr size_t kEnoughBlocks = 5;
  std::vector<Vector> values;
  std::vector<uint32_t> picks(frames.size());
  uint32_t distinct = 0;
  for (size_t row = 0; row < frames.size();) {
    std::vector<size_t> blocks;
    Frames taken{frames.pieces};
    for (; row < frames.size() && (taken.size() == 0 || blocks.size() < kEnoughBlocks); ++row) {
      const bool is_new = row == 0 || !std::ranges::equal(frames[row], frames[row - 1]);
      distinct += is_new;
      picks[row] = distinct - 1;
      for (const RowSpan piece : is_new ? frames[row] : std::span<const RowSpan>()) {
        taken.spans.push_back(piece);
        if (piece.begin == piece.end) continue;
        for (const size_t block : {rows_.BlockOf(piece.begin), rows_.BlockOf(piece.end - 1)}) {
          if (std::ranges::find(blocks, block) == blocks.end()) blocks.push_back(block);
        }
      }
    }
    std::ranges::sort(blocks);
    values.push_back(TRY(AggregateWithin(call, blocks, std::move(taken))));
  }
  return Concatenate(call.call.function->result_type, values).Gather(picks);
}

// The leaves are each block's rows, and after them one state for the blocks up to the next.
Result<Vector> LargePartition::AggregateWithin(const Call& call, const std::vector<size_t>& blocks,
                                               Frames frames) {
  std::vector<uint32_t> first_leaves;
  uint32_t leaves = 0;
  for (const size_t block : blocks) {
    first_leaves.push_back(leaves);
    leaves += rows_.StartOf(block + 1) - rows_.StartOf(block) + 1;
  }
  const auto leaf_of = [&](uint32_t position) {
    size_t i = 0;
    while (position >= rows_.StartOf(blocks[i] + 1)) ++i;
    return first_leaves[i] + position - rows_.StartOf(blocks[i]);
  };
  for (RowSpan& piece : frames.spans) {
    piece = piece.begin == piece.end ? RowSpan()
                                     : RowSpan{leaf_of(piece.begin), leaf_of(piece.end - 1) + 1};
  }

  StateBuilder tree(call.call, size_t{2} * leaves + frames.size(), environment_);
  for (size_t i = 0; i < blocks.size(); ++i) {
    const Batch rows = TRY(rows_.Load(blocks[i]));
    std::vector<uint32_t> states(rows.rows);
    std::iota(states.begin(), states.end(), leaves + first_leaves[i]);
    TRY(tree.Add(rows, states));
    const size_t between = i + 1 < blocks.size() ? blocks[i + 1] - blocks[i] - 1 : 0;
    TRY(tree.Merge(call.block_states[0].Slice(blocks[i] + 1, between), states.back() + 1));
  }
  return tree.FinishFrames(leaves, frames, functions_);
}

}  // namespace colonnade::sql::exec
