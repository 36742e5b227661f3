#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "base/async/promise.h"
#include "base/async/task.h"
#include "base/async/waiting_jobs.h"
#include "base/memory_account.h"
#include "node/cluster/connection.h"
#include "node/postgres/row_encoder.h"

namespace colonnade::node::postgres {

// One run of a statement, and the rows that it has made ahead of its client. It must have ended
// before it is destroyed. Event loop only, but for the calls of a RowSink.
class Execution final : public ResultSink {
 public:
  static constexpr size_t kAheadBytes = size_t{1} << 20;
  static constexpr size_t kMaxStoredBytes = size_t{256} << 20;

  // If it `stores`, it never waits for the client. Rows must have the types of `promised`, if
  // given.
  Execution(Executor& executor, MemoryAccount& memory, bool stores, const Columns* promised)
      : executor_(executor),
        stores_(stores),
        promised_(promised),
        stored_(MemoryAccount::kUnlimited, &memory) {}

  Task<> Run(Connection& connection, Script script);
  // It then fails with this error, unless it is too late for that.
  void Cancel(Error reason);

  enum class Stage : uint8_t { kBegun, kRows, kEnded };
  // Returns at that stage or a later one. One task waits at a time.
  Task<> WaitFor(Stage stage);
  // The next rows, up to `most` and about kAheadBytes.
  std::vector<Batch> Take(uint64_t most);

  const std::optional<Columns>& columns() const { return columns_; }  // Absent if it gives no rows.
  const TimeZone& zone() const { return zone_; }
  const std::optional<Result<Response>>& outcome() const { return outcome_; }  // Once it has ended.
  bool failed() const { return outcome_ && !outcome_->ok(); }

  void Begin(const Columns& columns, const sql::Session& session) override;
  Status Consume(Batch batch, uint64_t order) override;
  bool IsFull() const override;
  void WhenNotFull(Job resume) override;

 private:
  struct Queued {
    Batch batch;
    size_t bytes = 0;
  };

  bool IsFullLocked() const { return !stores_ && bytes_ >= kAheadBytes && !failure_; }
  void ResumeIfRoom(std::unique_lock<std::mutex> lock);
  void Wake();

  Executor& executor_;
  const bool stores_;
  const Columns* const promised_;
  const std::shared_ptr<std::atomic<bool>> cancelled_ = std::make_shared<std::atomic<bool>>(false);
  std::optional<Columns> columns_;
  TimeZone zone_;
  std::optional<Result<Response>> outcome_;

  mutable std::mutex mutex_;  // Guards the rest.
  std::deque<Queued> queue_;
  size_t bytes_ = 0;
  MemoryAccount stored_;          // Those bytes, if it stores.
  std::optional<Error> failure_;  // What Consume answers.
  WaitingJobs producers_;
  std::optional<Promise<bool>> waiter_;
};

}  // namespace colonnade::node::postgres
