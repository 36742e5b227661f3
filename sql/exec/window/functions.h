#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "sql/exec/flow/stage.h"
#include "sql/exec/spill/numbered_rows.h"
#include "sql/exec/window/frames.h"

namespace colonnade::sql::exec {

struct WindowCall {
  bool is_aggregate() const { return function->function->kind != FunctionKind::kWindow; }
  bool uses_frame() const;

  std::shared_ptr<const BoundFunction> function;
  std::vector<size_t> arguments;
  std::optional<size_t> filter;
  FrameSpec frame;
};

struct WindowSpec {
  size_t partition_keys = 0;  // The first of the sort keys,
  size_t sort_keys = 0;       // which are the first columns.
  std::vector<size_t> outputs;
  std::vector<WindowCall> calls;
};

// Some rows in a run, out of a partition on disk. Spans are positions in the partition.
struct WindowSlice {
  const NumberedRows& partition;
  Batch batch;  // The last column numbers the peer groups from 0.
  uint32_t first = 0;
  std::vector<RowSpan> peers;
  Frames frames;  // Of the call in hand.
};

// Each of these gives a value for every row.
Result<Vector> ComputeWindowFunction(const WindowSlice& slice, const WindowCall& call);
Result<Vector> ComputeWindowFunction(const WindowRows& rows, const WindowCall& call);
// What the results take stays charged to `result_memory`.
Result<Vector> ComputeWindowAggregate(const WindowRows& rows, const WindowCall& call,
                                      FunctionContext& functions, const Environment& environment,
                                      MemoryAccount& result_memory);

}  // namespace colonnade::sql::exec
