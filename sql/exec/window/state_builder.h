#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "sql/exec/rows/memory_charge.h"
#include "sql/exec/window/functions.h"

namespace colonnade::sql::exec {

// Makes the states of a window aggregate's frames out of the states of rows.
class StateBuilder {
 public:
  // The call has an accumulator.
  StateBuilder(const WindowCall& call, size_t states, const Environment& environment);

  // Adds each row that passes the call's filter to the state that it is given.
  Status Add(const Batch& rows, std::span<const uint32_t> states);
  // Adds states that were exported to one.
  Status Merge(const Batch& partial, uint32_t state);
  Status Combine(uint32_t target, uint32_t source);

  // Any of these is the last call.
  Result<Batch> Export();
  Result<Vector> Finish(size_t first_state, FunctionContext& functions);
  // A value for each frame. The states are a segment tree: node i has the children 2i and 2i + 1,
  // the `leaves` that the frames refer to begin at that number, and one for each frame follows.
  Result<Vector> FinishFrames(uint32_t leaves, const Frames& frames, FunctionContext& functions);

 private:
  Status Flush();

  const WindowCall& call_;
  const Environment& environment_;
  const std::unique_ptr<aggregate::Accumulator> states_;
  MemoryCharge charge_;
  std::vector<uint32_t> targets_;
  std::vector<uint32_t> sources_;
};

}  // namespace colonnade::sql::exec
