#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "base/vector/key_encoding.h"
#include "sql/aggregate/accumulator.h"
#include "sql/plan/plan.h"

namespace colonnade::sql::exec {

using aggregate::RowSpan;

// Sorted rows, cut into runs wherever a key changes.
struct Runs {
  static Runs Of(std::span<const Vector> keys, size_t rows);
  // The first run has the rows with the `last` keys before them, and may be empty.
  static Runs After(const std::optional<Batch>& last, const Batch& keys);
  RowSpan Around(size_t row) const { return {starts[number[row]], starts[number[row] + 1]}; }
  size_t size() const { return starts.size() - 1; }

  std::vector<uint32_t> number;  // Of each row's run.
  std::vector<uint32_t> starts;  // And the end of the last.
};

// Whole partitions of a window, one after another and each in order.
struct WindowRows {
  size_t size() const { return batch.rows; }

  Batch batch;
  Runs partitions;
  Runs peers;
};

struct FrameSpec {
  struct Bound {
    op::FrameBound::Kind kind;
    int64_t offset = 0;  // In ROWS and GROUPS.
    size_t edge = 0;     // In RANGE, the column that the sort key is compared with.
  };

  // These three are about the start or the end. The step is in rows or in peer groups.
  int64_t StepOf(bool is_end, size_t rows) const;
  bool GoesByValue(bool is_end, const Batch& rows, size_t row) const;
  // If so, whether the `other` row lies before that edge of the row's frame.
  bool IsBeforeEdge(bool is_end, const Batch& others, size_t other, const Batch& rows,
                    size_t row) const;

  op::Frame::Unit unit;
  Bound start;
  Bound end;
  op::Frame::Exclusion exclusion;
  size_t sort_key = 0;
  KeyOrder order;
};

// Each row's frame, in as many pieces as an exclusion can leave. A piece may be empty.
struct Frames {
  static Frames Of(const WindowRows& rows, const FrameSpec& spec);
  static Frames For(const FrameSpec& spec);  // Without any yet.
  void Add(const FrameSpec& spec, RowSpan frame, uint32_t row, RowSpan peers);

  size_t size() const { return spans.size() / pieces; }
  std::span<const RowSpan> operator[](size_t row) const {
    return std::span(spans).subspan(row * pieces, pieces);
  }

  size_t pieces = 1;
  std::vector<RowSpan> spans;
};

}  // namespace colonnade::sql::exec
