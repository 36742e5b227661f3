#include "sql/exec/window/frames.h"

#include <algorithm>
#include <array>

#include "base/vector/compare.h"
#include "sql/exec/expr/comparison.h"

namespace colonnade::sql::exec {
namespace {

using Kind = op::FrameBound::Kind;
using Unit = op::Frame::Unit;
using Exclusion = op::Frame::Exclusion;

// Finds one end of each row's frame: its first row, or the one after its last.
class EdgeFinder {
 public:
  EdgeFinder(const WindowRows& rows, const FrameSpec& spec, bool is_end)
      : rows_(rows), spec_(spec), bound_(is_end ? spec.end : spec.start), is_end_(is_end) {}

  uint32_t Find(uint32_t row) {
    const RowSpan partition = rows_.partitions.Around(row);
    if (bound_.kind == Kind::kUnboundedPreceding) return partition.begin;
    if (bound_.kind == Kind::kUnboundedFollowing) return partition.end;
    const int64_t step = spec_.StepOf(is_end_, rows_.size());
    if (spec_.unit == Unit::kRows) {
      return std::clamp<int64_t>(row + step, partition.begin, partition.end);
    }
    if (spec_.GoesByValue(is_end_, rows_.batch, row)) return FindByValue(row, partition);
    const int64_t run = std::clamp<int64_t>(rows_.peers.number[row] + step, 0, rows_.peers.size());
    return std::clamp(rows_.peers.starts[run], partition.begin, partition.end);
  }

 private:
  // The edge moves little from row to row, so the search starts where the last one ended.
  uint32_t FindByValue(uint32_t row, RowSpan partition) {
    const auto is_before_edge = [&](uint32_t other) {
      return spec_.IsBeforeEdge(is_end_, rows_.batch, other, rows_.batch, row);
    };
    last_ = std::clamp(last_, partition.begin, partition.end);
    while (last_ > partition.begin && !is_before_edge(last_ - 1)) --last_;
    while (last_ < partition.end && is_before_edge(last_)) ++last_;
    return last_;
  }

  const WindowRows& rows_;
  const FrameSpec& spec_;
  const FrameSpec::Bound& bound_;
  const bool is_end_;
  uint32_t last_ = 0;
};

RowSpan Within(RowSpan frame, uint32_t begin, uint32_t end) {
  return {std::clamp(begin, frame.begin, frame.end), std::clamp(end, frame.begin, frame.end)};
}

}  // namespace

Runs Runs::Of(std::span<const Vector> keys, size_t rows) {
  std::vector<uint8_t> changes(rows);
  for (const Vector& key : keys) {
    const Vector differs =
        CompareVectors(Comparison::kDistinct, key.Slice(0, rows - 1), key.Slice(1, rows - 1));
    const auto* flags = differs.values<uint8_t>();
    for (size_t row = 1; row < rows; ++row) changes[row] |= flags[row - 1];
  }
  Runs runs{std::vector<uint32_t>(rows), {0}};
  for (uint32_t row = 0; row < rows; ++row) {
    if (changes[row] != 0) runs.starts.push_back(row);
    runs.number[row] = runs.starts.size() - 1;
  }
  runs.starts.push_back(rows);
  return runs;
}

Runs Runs::After(const std::optional<Batch>& last, const Batch& keys) {
  Runs runs =
      Of(Concatenate(std::array{last ? *last : keys.Slice(0, 1), keys}).columns, keys.rows + 1);
  runs.number.erase(runs.number.begin());
  for (uint32_t& start : std::span(runs.starts).subspan(1)) --start;
  return runs;
}

int64_t FrameSpec::StepOf(bool is_end, size_t rows) const {
  const Bound& bound = is_end ? end : start;
  const auto distance = std::min<int64_t>(bound.offset, rows);
  return (bound.kind == Kind::kPreceding ? -distance : distance) + is_end;
}

bool FrameSpec::GoesByValue(bool is_end, const Batch& rows, size_t row) const {
  return unit == Unit::kRange && (is_end ? end : start).kind != Kind::kCurrentRow &&
         !rows.columns[sort_key].IsNull(row);
}

bool FrameSpec::IsBeforeEdge(bool is_end, const Batch& others, size_t other, const Batch& rows,
                             size_t row) const {
  const Vector& key = others.columns[sort_key];
  if (key.IsNull(other)) return order.nulls_first;
  const int compared = CompareRows(key, other, rows.columns[(is_end ? end : start).edge], row);
  return compared == 0 ? is_end : (compared < 0) != order.descending;
}

Frames Frames::For(const FrameSpec& spec) {
  return {spec.exclusion == Exclusion::kNone ? size_t{1} : 3};
}

void Frames::Add(const FrameSpec& spec, RowSpan frame, uint32_t row, RowSpan peers) {
  frame.end = std::max(frame.begin, frame.end);
  if (spec.exclusion == Exclusion::kNone) return spans.push_back(frame);
  const RowSpan gap = spec.exclusion == Exclusion::kCurrentRow ? RowSpan{row, row + 1} : peers;
  spans.push_back(Within(frame, frame.begin, gap.begin));
  spans.push_back(Within(frame, row, row + (spec.exclusion == Exclusion::kTies)));
  spans.push_back(Within(frame, gap.end, frame.end));
}

Frames Frames::Of(const WindowRows& rows, const FrameSpec& spec) {
  Frames frames = For(spec);
  frames.spans.reserve(rows.size() * frames.pieces);
  EdgeFinder starts(rows, spec, false);
  EdgeFinder ends(rows, spec, true);
  for (uint32_t row = 0; row < rows.size(); ++row) {
    frames.Add(spec, {starts.Find(row), ends.Find(row)}, row, rows.peers.Around(row));
  }
  return frames;
}

}  // namespace colonnade::sql::exec
