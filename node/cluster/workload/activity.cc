#include "node/cluster/workload/activity.h"

#include <algorithm>

#include "node/cluster/workload/workload.h"

namespace colonnade::node {
namespace {

// What a statement or a load may take and still count as small.
constexpr size_t kSmallBytes = size_t{4} << 20;

}  // namespace

struct Activity::Wakeup {
  void Fire() {
    if (!has_fired.exchange(true)) std::exchange(resume, {})();
  }

  Job resume;
  std::atomic<bool> has_fired = false;
};

Activity::Activity(Workload& workload, ActivityRecord record, MemoryAccount& memory,
                   std::shared_ptr<std::atomic<bool>> cancelled)
    : workload_(workload),
      record_(std::move(record)),
      memory_(memory),
      cancelled_(std::move(cancelled)),
      began_(workload.clock().Now()),
      state_since_(began_),
      worked_at_(began_) {
  record_.started_micros = workload.clock().WallMicros();
  if (record_.kind == ActivityRecord::Kind::kFragment)
    record_.state = ActivityRecord::State::kRunning;
  workload.Enter(*this);
}

Activity::~Activity() { workload_.Leave(*this); }

Task<Status> Activity::Admit(Demand demand) {
  demand_ = demand;
  if (workload_.TryToStart(*this)) co_return Ok();
  const Promise<Status> turn = *turn_;
  co_return co_await turn.Wait();
}

Task<Status> Activity::NoteBytesRead(size_t bytes) {
  record_.bytes_read += bytes;
  if (record_.bytes_read <= kSmallBytes || demand_ == Demand::kLargeLoad) co_return Ok();
  co_return co_await Admit(Demand::kLargeLoad);
}

Job Activity::OrWhenCancelled(Job resume) {
  std::erase_if(wakeups_, [](const auto& wakeup) { return wakeup->has_fired.load(); });
  return [wakeup = wakeups_.emplace_back(new Wakeup{std::move(resume)})] { wakeup->Fire(); };
}

void Activity::WakeIfCancelled() {
  if (wakeups_.empty() || !*cancelled_) return;
  for (const auto& wakeup : std::exchange(wakeups_, {})) wakeup->Fire();
}

void Activity::Finish(const Result<uint64_t>& rows) {
  using State = ActivityRecord::State;
  record_ = Snapshot(workload_.clock().Now());
  record_.memory_bytes = 0;
  if (rows.ok()) {
    record_.state = State::kFinished;
    record_.rows = *rows;
    record_.progress = 1;
  } else {
    const bool is_canceled = rows.error().code() == sqlstate::kQueryCanceled;
    record_.state = is_canceled ? State::kCanceled : State::kFailed;
    record_.error = rows.error();
    record_.rows = 0;
  }
}

ActivityRecord Activity::Snapshot(Instant now) const {
  ActivityRecord record = record_;
  if (record.state > ActivityRecord::State::kRunning) return record;
  record.elapsed = now - began_;
  if (turn_) record.queued += now - state_since_;
  record.progress = std::min(workspace_.progress(), 0.99);
  record.rows = workspace_.rows_written;
  record.rows_processed = workspace_.rows_processed;
  record.memory_bytes = memory_.used();
  record.peak_memory_bytes = memory_.peak();
  record.spilled_bytes = workspace_.spilled_bytes;
  return record;
}

bool Activity::IsLarge(Instant now) const {
  constexpr Duration kTimeToShow = 1s;
  constexpr uint64_t kJobsToShow = 16;  // On a busy node, time alone shows nothing.
  const bool has_shown = now - state_since_ >= kTimeToShow && work_done() >= kJobsToShow;
  return demand_ >= Demand::kMuch || (demand_ == Demand::kUnknown && !has_shown) ||
         has_grown_large();
}

bool Activity::has_grown_large() const {
  return is_large_elsewhere_ || memory_.peak() > kSmallBytes ||
         workspace_.spilled_bytes > kSmallBytes;
}

}  // namespace colonnade::node
