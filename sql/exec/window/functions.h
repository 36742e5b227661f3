#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "sql/exec/flow/stage.h"
#include "sql/exec/window/frames.h"

namespace colonnade::sql::exec {

struct WindowCall {
  std::shared_ptr<const BoundFunction> function;
  std::vector<size_t> arguments;
  std::optional<size_t> filter;
  FrameSpec frame;
};

// Each of these gives a value for every row.
Result<Vector> ComputeWindowFunction(const WindowRows& rows, const WindowCall& call);
// What the results take stays charged to `result_memory`.
Result<Vector> ComputeWindowAggregate(const WindowRows& rows, const WindowCall& call,
                                      FunctionContext& functions, const Environment& environment,
                                      MemoryAccount& result_memory);

}  // namespace colonnade::sql::exec
