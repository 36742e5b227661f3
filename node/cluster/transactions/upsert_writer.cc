#include "node/cluster/transactions/upsert_writer.h"

#include <algorithm>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "base/async/signal.h"
#include "base/async/waiting_jobs.h"
#include "node/cluster/transactions/upserter.h"

namespace colonnade::node {
namespace {

// With what the work on them takes for each row. Each chunk ends in parts of its own.
constexpr size_t kChunkBytes = size_t{24} << 20;
constexpr size_t kWorkBytesPerRow = 64;

class UpsertWriter final : public RowWriter {
 public:
  UpsertWriter(WriteJob job, std::shared_ptr<const catalog::Table> table)
      : request_(job.request),
        memory_(MemoryAccount::kUnlimited, &request_.memory),
        upserter_(std::move(job), std::move(table)),
        idle_(request_.runtime.executor, request_.runtime.clock) {}

  bool needs_order() const override { return true; }

  Status Consume(Batch batch, uint64_t) override {
    if (batch.rows == 0) return Ok();
    const size_t bytes = batch.EstimateBytes() + batch.rows * kWorkBytesPerRow;
    const std::lock_guard lock(mutex_);
    if (failure_) return *failure_;
    TRY(memory_.Reserve(bytes));
    pending_bytes_ += bytes;
    pending_.push_back(std::move(batch));
    if (IsFullLocked() && !std::exchange(is_working_, true))
      request_.runtime.executor.Post([this] { tasks_.Spawn(WorkWhileFull()); });
    return Ok();
  }

  bool IsFull() const override {
    const std::lock_guard lock(mutex_);
    return IsFullLocked();
  }

  void WhenNotFull(Job resume) override {
    if (const std::lock_guard lock(mutex_); IsFullLocked())
      return paused_producers_.Add(std::move(resume));
    resume();
  }

  Task<Result<uint64_t>> Close(Status produced) override {
    // No other thread is left, so the lock is not needed.
    if (!produced.ok() && !failure_) failure_ = produced.error();
    while (is_working_) co_await idle_.Wait();
    if (failure_) co_return *failure_;
    if (!pending_.empty()) CO_TRY(co_await WorkOnPending(true));
    co_return upserter_.rows_affected();
  }

 private:
  bool IsFullLocked() const {
    return !failure_ && pending_bytes_ >= std::min(kChunkBytes, memory_.LeastLimit() / 32);
  }

  Task<Status> WorkOnPending(bool is_last) {
    std::unique_lock lock(mutex_);
    std::vector<Batch> pieces = std::exchange(pending_, {});
    const size_t bytes = std::exchange(pending_bytes_, 0);
    paused_producers_.Resume(std::move(lock));
    Batch chunk = co_await request_.Compute(pieces.size() == 1, [&] {
      return pieces.size() == 1 ? std::move(pieces[0]) : Concatenate(std::exchange(pieces, {}));
    });
    CO_TRY(request_.CheckNotStopped());
    CO_TRY(co_await upserter_.Apply(std::move(chunk), is_last));
    memory_.Release(bytes);
    co_return Ok();
  }

  // Says whether there is more to do.
  bool EndChunk(const Status& outcome) {
    std::unique_lock lock(mutex_);
    if (!outcome.ok() && !failure_) failure_ = outcome.error();
    if (IsFullLocked()) return true;
    is_working_ = false;
    paused_producers_.Resume(std::move(lock));
    idle_.NotifyAll();
    return false;
  }

  Task<> WorkWhileFull() {
    while (EndChunk(co_await WorkOnPending(false))) continue;
  }

  RequestContext& request_;
  MemoryAccount memory_;
  Upserter upserter_;

  mutable std::mutex mutex_;  // Guards the next five.
  std::vector<Batch> pending_;
  size_t pending_bytes_ = 0;
  bool is_working_ = false;
  std::optional<Error> failure_;
  WaitingJobs paused_producers_;

  Signal idle_;
  TaskScope tasks_;
};

}  // namespace

std::unique_ptr<RowWriter> MakeUpsertWriter(WriteJob job,
                                            std::shared_ptr<const catalog::Table> table) {
  return std::make_unique<UpsertWriter>(std::move(job), std::move(table));
}

}  // namespace colonnade::node
