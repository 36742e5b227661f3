#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "sql/exec/flow/pipeline.h"
#include "sql/exec/rows/memory_charge.h"
#include "sql/exec/spill/numbered_rows.h"
#include "sql/exec/window/functions.h"

namespace colonnade::sql::exec {

// One partition of a window that does not fit in memory. It takes the rows in order, and then
// yields the results for one block of them at a time. A frame's aggregate is made of the rows in
// the blocks where the frame begins and ends, and of one state for each block between them.
class LargePartition final : public MorselReader {
 public:
  // Not if an aggregate needs all the rows of a frame at once.
  static bool Suits(const WindowSpec& spec);
  LargePartition(const WindowSpec& spec, FunctionContext& functions, Environment& environment);

  Status Append(Batch rows);
  // After the last Append. A batch may have any number of rows.
  Result<std::optional<Batch>> Next() override;

 private:
  // Follows one end of a frame from row to row.
  class Edge {
   public:
    Edge(const NumberedRows& rows, FrameSpec spec, bool is_end)
        : rows_(rows), spec_(spec), is_end_(is_end), cursor_(rows), behind_(rows) {}
    Result<uint32_t> Find(const WindowSlice& slice, uint32_t row);

   private:
    template <typename IsBefore>
    Result<uint32_t> Search(IsBefore is_before);

    const NumberedRows& rows_;
    const FrameSpec spec_;
    const bool is_end_;
    NumberedRows::Cursor cursor_;
    NumberedRows::Cursor behind_;
    uint32_t last_ = 0;
  };
  struct Call {
    const WindowCall& call;
    Edge start;
    Edge end;
    std::vector<Batch> block_states;  // Of an aggregate. Joined into one when all are there.
  };

  Status Summarise(size_t block);
  Result<Batch> Compute(size_t block);
  static Result<Frames> FramesOf(Call& call, const WindowSlice& slice);
  Result<Vector> Aggregate(const Call& call, const Frames& frames);
  Result<Vector> AggregateWithin(const Call& call, const std::vector<size_t>& blocks,
                                 Frames frames);

  const WindowSpec& spec_;
  FunctionContext& functions_;
  Environment& environment_;
  MemoryCharge charge_;
  NumberedRows rows_;  // With one more column: the number of the row's peer group.
  std::optional<Batch> last_keys_;
  int64_t peer_groups_ = 0;
  Call peers_;
  std::deque<Call> calls_;
  size_t next_to_summarise_ = 0;
  size_t next_to_compute_ = 0;
};

}  // namespace colonnade::sql::exec
