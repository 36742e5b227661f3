#include "node/postgres/execution.h"

#include <algorithm>

#include "base/types/type_name.h"

namespace colonnade::node::postgres {
namespace {

// Each row costs this much on the wire, whatever it holds.
constexpr size_t kRowOverheadBytes = 8;

}  // namespace

Task<> Execution::Run(Connection& connection, Script script) {
  script.cancelled = cancelled_;
  script.promised = promised_;
  Result<Response> outcome = co_await connection.Execute(std::move(script), *this);
  const std::lock_guard lock(mutex_);
  if (!outcome.ok() && failure_ && outcome.error().code() == sqlstate::kQueryCanceled)
    outcome = *failure_;
  outcome_ = std::move(outcome);
  Wake();
}

void Execution::Cancel(Error reason) {
  cancelled_->store(true);
  std::unique_lock lock(mutex_);
  if (!failure_) failure_ = std::move(reason);
  ResumeIfRoom(std::move(lock));
}

void Execution::Wake() {
  if (waiter_) std::exchange(waiter_, std::nullopt)->SetFromAnyThread(true);
}

Task<> Execution::WaitFor(Stage stage) {
  while (!outcome_ && !(stage == Stage::kBegun && columns_)) {
    const Promise<bool> changed(executor_);
    {
      const std::lock_guard lock(mutex_);
      if (stage == Stage::kRows && !queue_.empty()) break;
      waiter_ = changed;
    }
    co_await changed.Wait();
  }
}

std::vector<Batch> Execution::Take(uint64_t most) {
  std::vector<Batch> taken;
  std::unique_lock lock(mutex_);
  for (size_t bytes = 0; most > 0 && bytes < kAheadBytes && !queue_.empty();) {
    Queued& first = queue_.front();
    const size_t all = first.batch.rows;
    const size_t rows = std::min<uint64_t>({most, all, all * kAheadBytes / first.bytes + 1});
    const size_t share = first.bytes * rows / all;
    most -= rows;
    bytes += share;
    bytes_ -= share;
    if (stores_) stored_.Release(share);
    if (rows == all) {
      taken.push_back(std::move(first.batch));
      queue_.pop_front();
    } else {
      taken.push_back(first.batch.Slice(0, rows));
      first = {first.batch.Slice(rows, all - rows), first.bytes - share};
    }
  }
  ResumeIfRoom(std::move(lock));
  return taken;
}

void Execution::Begin(const Columns& columns, const sql::Session& session) {
  columns_ = columns;
  const Result<TimeZone> zone = TimeZone::FindSetting(session.time_zone);
  if (zone.ok()) zone_ = *zone;
  const auto oid = [](const sql::ResultColumn& column) { return OidOf(column.type); };
  if (promised_ != nullptr && !std::ranges::equal(columns, *promised_, {}, oid, oid)) {
    Cancel(Error(sqlstate::kFeatureNotSupported, "cached plan must not change result type"));
  }
  const std::lock_guard lock(mutex_);
  Wake();
}

Status Execution::Consume(Batch batch, uint64_t) {
  const size_t bytes = batch.EstimateBytes() + batch.rows * kRowOverheadBytes;
  const std::lock_guard lock(mutex_);
  if (failure_) return *failure_;
  if (batch.rows == 0) return Ok();
  if (stores_ && bytes_ + bytes > kMaxStoredBytes) {
    return Error(sqlstate::kLimitExceeded, "a result that is kept may take at most {} MiB",
                 kMaxStoredBytes >> 20)
        .WithHint("Fetch it whole, or through a cursor without HOLD.");
  }
  // It may be kept for long, so it leaves others the part of the budget that cannot be spilled.
  if (stores_ && bytes > stored_.Spare()) {
    return Error(sqlstate::kOutOfMemory, "out of memory for a result that is kept")
        .WithHint("Fetch it whole, or through a cursor without HOLD.");
  }
  if (stores_) stored_.ReserveAnyway(bytes);
  bytes_ += bytes;
  queue_.push_back({std::move(batch), bytes});
  if (!stores_) Wake();
  return Ok();
}

bool Execution::IsFull() const {
  const std::lock_guard lock(mutex_);
  return IsFullLocked();
}

void Execution::WhenNotFull(Job resume) {
  std::unique_lock lock(mutex_);
  producers_.Add(std::move(resume));
  ResumeIfRoom(std::move(lock));
}

void Execution::ResumeIfRoom(std::unique_lock<std::mutex> lock) {
  if (!IsFullLocked()) producers_.Resume(std::move(lock));
}

}  // namespace colonnade::node::postgres
