#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace colonnade::sql {

class SpillSpace;

// Where one statement may spill on one node, and what it has done there so far.
struct Workspace {
  static constexpr uint64_t kWholePipeline = 1 << 20;
  static constexpr size_t kAssuredBytes = size_t{4} << 20;

  // From 0 to 1. Pipelines count alike, whatever their size.
  double progress() const {
    const uint64_t done = pipelines_done;
    return done == 0 ? 0 : static_cast<double>(done) / static_cast<double>(pipelines);
  }

  SpillSpace* spill = nullptr;  // Null if what does not fit in memory must fail.
  // If not zero, all that can spill does, and is then worked on in pieces of about this size.
  size_t forced_spill_bytes = 0;
  // What an operator may hold although nothing is spare.
  std::atomic<size_t> assured_bytes = kAssuredBytes;

  std::atomic<uint64_t> jobs = 0;
  std::atomic<uint64_t> spilled_bytes = 0;
  std::atomic<uint64_t> rows_processed = 0;  // Out of the sources of all pipelines.
  std::atomic<uint64_t> rows_written = 0;
  std::atomic<uint64_t> pipelines = 0;  // These two count in kWholePipeline.
  std::atomic<uint64_t> pipelines_done = 0;
};

}  // namespace colonnade::sql
