#pragma once

#include <cstdint>
#include <deque>
#include <limits>
#include <map>
#include <mutex>
#include <vector>

#include "sql/exec/flow/pipeline.h"
#include "sql/exec/rows/memory_charge.h"
#include "sql/row_sink.h"

namespace colonnade::sql::exec {

struct RowRange {
  static constexpr uint64_t kAll = std::numeric_limits<uint64_t>::max();

  uint64_t offset = 0;
  uint64_t count = kAll;
};

// Hands a range of the rows to a RowSink. If their order matters, the batches that come early wait
// here, up to a bound, and whichever worker finds the next ones ready passes them on.
class OutputSink final : public Sink {
 public:
  OutputSink(RowSink& target, RowRange range, MemoryAccount& memory);

  std::unique_ptr<Local> NewLocal() override;
  bool wants_no_more() const override { return closed_; }
  bool IsBlocked(uint64_t morsel) override;
  void WhenUnblocked(uint64_t morsel, Job resume) override;
  void Abort() override;

  uint64_t rows() const { return rows_; }

 private:
  class Writer;
  struct Early {
    std::deque<std::pair<Batch, size_t>> batches;  // With the bytes charged for each.
    bool ended = false;
  };

  Status Enqueue(Batch batch, uint64_t morsel);
  Status EndMorsel(uint64_t morsel);
  Status Drain(std::unique_lock<std::mutex> lock);
  Status PassInRange(Batch batch);
  Status Pass(Batch batch, uint64_t order);
  bool MustWait(uint64_t morsel) const;
  void ResumeWaiting(std::unique_lock<std::mutex> lock);

  RowSink& target_;
  const bool ordered_;
  RowRange range_;  // What is left of it. Only the worker that drains uses it.
  MemoryCharge charge_;
  std::atomic<uint64_t> rows_ = 0;
  std::atomic<bool> closed_;

  std::mutex mutex_;  // Guards the rest.
  std::map<uint64_t, Early> early_;
  size_t early_bytes_ = 0;
  uint64_t due_morsel_ = 0;
  bool draining_ = false;
  std::vector<Job> waiting_;
};

}  // namespace colonnade::sql::exec
