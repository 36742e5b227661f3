#pragma once

#include <cstddef>
#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "base/vector/key_encoding.h"
#include "sql/exec/flow/pipeline.h"
#include "sql/exec/spill/stored_batch.h"

namespace colonnade::sql::exec {

// Sorts more rows than memory holds: it writes sorted runs, and merges them in as many passes as it
// takes. Ties keep their order. Each call of Next does a bounded step, and may give no rows.
class ExternalSort final : public MorselReader {
 public:
  struct Keys {
    std::vector<size_t> columns;
    std::vector<KeyOrder> orders;
    bool distinct = false;  // Only the first of equal rows is yielded.
  };

  ExternalSort(StoredBatches rows, Keys keys, Environment& environment);
  ~ExternalSort() override;

  // Writes the runs on all threads. Without it, the first calls of Next do.
  std::unique_ptr<Stage> WriteRuns();
  Result<std::optional<Batch>> Next() override;

 private:
  class Merger;

  Status WriteRun(size_t number);
  Status BeginMerge();
  size_t BlockBytes() const;

  const Keys keys_;
  Environment& environment_;
  Spiller spiller_;
  StoredBatches unsorted_;
  std::vector<std::span<StoredBatch>> chunks_;  // One for each run.
  size_t next_chunk_ = 0;
  std::deque<StoredBatches> runs_;
  std::deque<StoredBatches> merged_runs_;  // In this pass. Empty in the last.
  std::unique_ptr<Merger> merger_;
};

}  // namespace colonnade::sql::exec
