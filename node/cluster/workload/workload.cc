#include "node/cluster/workload/workload.h"

#include <algorithm>
#include <atomic>
#include <memory>

#include "catalog/privileges.h"
#include "catalog/settings.h"
#include "node/cluster/control/consensus.h"

namespace colonnade::node {
namespace {

constexpr Duration kIdleAfter = 2s;
constexpr Instant kLongAgo = Instant::min();  // When a statement that was found idle last worked.

// Tells a statement that has nothing to do from one whose jobs wait for a thread: a probe that goes
// through both of the pool's queues has run only once the jobs before it have begun.
class Backlog {
 public:
  explicit Backlog(Executor& executor) : executor_(executor) {}

  // Every job that was queued by then has begun.
  Instant cleared_through() {
    if (has_run_ != nullptr && *has_run_) {
      has_run_.reset();
      cleared_through_ = queued_at_;
    }
    return cleared_through_;
  }

  void Probe(Instant now) {
    if (has_run_ != nullptr) return;
    queued_at_ = now;
    has_run_ = std::make_shared<std::atomic<bool>>(false);
    executor_.Submit(Pool::kCompute, [&executor = executor_, has_run = has_run_] {
      executor.SubmitBehind([has_run] { *has_run = true; });
    });
  }

 private:
  Executor& executor_;
  std::shared_ptr<std::atomic<bool>> has_run_;  // Of the probe that is under way.
  Instant queued_at_;
  Instant cleared_through_ = kLongAgo;
};
// The least memory for each of those that run at once.
constexpr size_t kBytesForLittle = size_t{4} << 20;
constexpr size_t kBytesForMuch = size_t{40} << 20;
constexpr size_t kBytesForLargeLoad = size_t{128} << 20;

}  // namespace

Workload::Workload(Runtime runtime, Consensus& consensus, tablet::PartStore& store,
                   size_t memory_limit)
    : runtime_(runtime),
      consensus_(consensus),
      budget_(memory_limit, store),
      spill_(runtime.disk),
      next_id_(runtime.random.Next() >> 1 | 1),
      queued_(runtime.executor, runtime.clock) {
  tasks_.Spawn(Watch());
}

void Workload::Enter(Activity& activity) {
  const catalog::Catalog& catalog = *consensus_.catalog();
  if (activity.record_.id == 0) activity.record_.id = next_id_++;
  activity.place_ = live_.insert(live_.end(), &activity);
  spill_.set_limit(SettingNumber(catalog, catalog::setting::kSpillLimit));
  activity.workspace_.spill = &spill_;
  activity.workspace_.forced_spill_bytes = SettingNumber(catalog, catalog::setting::kForceSpill);
  if (activity.is_running()) ShareMemory(Count());
}

void Workload::Leave(Activity& activity) {
  live_.erase(activity.place_);
  if (activity.turn_) queue_.remove(&activity);
  // Without an outcome, the node is stopping.
  if (activity.record_.state <= ActivityRecord::State::kRunning) return;
  if (activity.record_.kind != ActivityRecord::Kind::kFragment)
    Remember(std::move(activity.record_));
  if (!queue_.empty()) ServeQueue();
}

void Workload::Remember(ActivityRecord record) {
  constexpr size_t kMostRemembered = 250;
  constexpr size_t kMostWithRejectedRows = 10;
  const bool is_load = !record.table.empty();
  const bool is_quick = !record.error && record.elapsed < 100ms;
  std::deque<ActivityRecord>& records = is_load ? loads_ : is_quick ? quick_ : slow_or_failed_;
  if (records.size() == kMostRemembered) records.pop_front();
  records.push_back(std::move(record));
  if (records.back().rejected == nullptr) return;
  size_t kept = 0;
  for (auto older = records.rbegin(); older != records.rend(); ++older) {
    if (older->rejected != nullptr && ++kept > kMostWithRejectedRows) older->rejected.reset();
  }
}

std::vector<ActivityRecord> Workload::List() const {
  std::vector<ActivityRecord> records;
  for (const Activity* activity : live_) records.push_back(activity->Snapshot(clock().Now()));
  for (const std::deque<ActivityRecord>* ended : {&slow_or_failed_, &loads_, &quick_}) {
    records.insert(records.end(), ended->rbegin(), ended->rend());
  }
  return records;
}

Result<bool> Workload::Cancel(uint64_t id, catalog::RoleId caller) {
  bool found = false;
  for (Activity* activity : live_) {
    // Its own node stops the fragments, and would take their failure for that of this node.
    if (activity->id() != id || activity->record_.kind == ActivityRecord::Kind::kFragment) continue;
    if (!ActsAs(consensus_.catalog()->access, caller, activity->record_.role)) {
      return Error(sqlstate::kInsufficientPrivilege,
                   "permission denied to cancel another user's query");
    }
    *activity->cancelled_ = found = true;
    activity->WakeIfCancelled();
  }
  if (found) ServeQueue();
  return found;
}

Workload::Tally Workload::Count() const {
  const Instant now = clock().Now();
  Tally tally;
  for (const Activity* activity : live_) Add(*activity, now, tally);
  return tally;
}

void Workload::Add(const Activity& activity, Instant now, Tally& tally) const {
  if (!activity.is_running() || activity.demand_ == Demand::kNothing) return;
  if (activity.worked_at_ == kLongAgo) return;
  ++tally.active;
  if (activity.demand_ == Demand::kLargeLoad) {
    ++tally.large_loads;
  } else {
    tally.large += activity.IsLarge(now);
  }
}

size_t Workload::MostLarge() const {
  const size_t chosen = SettingNumber(*consensus_.catalog(), catalog::setting::kLargeQueries);
  if (chosen > 0) return chosen;
  // More would only make each spill sooner.
  const size_t enough = std::max<size_t>(8, runtime_.executor.compute_threads());
  return std::clamp<size_t>(budget_.limit() / kBytesForMuch, 2, enough);
}

bool Workload::HasRoomForLarge() const { return queue_.empty() && Count().large < MostLarge(); }

bool Workload::IsWithinCaps(const Activity& activity) const {
  const catalog::Catalog& catalog = *consensus_.catalog();
  const auto* role = catalog.access.roles.Find(activity.record_.role);
  const catalog::Object* database = catalog.Find(catalog::kRoot, activity.record_.database);
  const auto is_below = [&](uint32_t most, auto field) {
    return most == 0 || std::ranges::count_if(live_, [&](const Activity* other) {
                          // A load that waits to grow has started already.
                          const bool has_started =
                              other->is_running() || other->demand_ == Demand::kLargeLoad;
                          return has_started && other->demand_ != Demand::kNothing &&
                                 other->record_.kind != ActivityRecord::Kind::kFragment &&
                                 other->record_.*field == activity.record_.*field;
                        }) < most;
  };
  return is_below(role ? (*role)->max_queries : 0, &ActivityRecord::role) &&
         is_below(database ? database->max_queries : 0, &ActivityRecord::database);
}

bool Workload::MayStart(const Activity& activity, const Tally& tally) const {
  if (activity.demand_ == Demand::kLargeLoad) {
    return tally.large_loads < std::max<size_t>(budget_.limit() / kBytesForLargeLoad, 1);
  }
  return tally.active < std::max<size_t>(budget_.limit() / kBytesForLittle, 16) &&
         (activity.demand_ == Demand::kLittle || tally.large < MostLarge()) &&
         IsWithinCaps(activity);
}

void Workload::Start(Activity& activity, Tally& tally) {
  const Instant now = clock().Now();
  if (activity.turn_) activity.record_.queued += now - activity.state_since_;
  activity.record_.state = ActivityRecord::State::kRunning;
  activity.state_since_ = activity.worked_at_ = now;
  Add(activity, now, tally);
}

bool Workload::TryToStart(Activity& activity) {
  activity.record_.state = ActivityRecord::State::kQueued;
  if (activity.demand_ == Demand::kNothing) {
    Tally unused;
    Start(activity, unused);
    return true;
  }
  // Those who came earlier get any room that has come free unseen.
  if (!queue_.empty()) ServeQueue();
  if (Tally tally = Count(); MayStart(activity, tally)) {
    Start(activity, tally);
    ShareMemory(tally);
    return true;
  }
  activity.state_since_ = clock().Now();
  activity.turn_.emplace(runtime_.executor);
  queue_.push_back(&activity);
  if (queue_.size() == 1) queued_.NotifyAll();
  return false;
}

void Workload::ServeQueue() {
  const Duration patience = SettingDuration(*consensus_.catalog(), catalog::setting::kQueueTimeout);
  Tally tally = Count();
  queue_.remove_if([&](Activity* waiting) {
    Status outcome;
    if (*waiting->cancelled_) {
      outcome = Error(sqlstate::kQueryCanceled, "canceling statement due to user request");
    } else if (MayStart(*waiting, tally)) {
      Start(*waiting, tally);
    } else if (clock().Now() - waiting->state_since_ >= patience) {
      outcome =
          Error(sqlstate::kInsufficientResources, "the statement waited too long for its turn")
              .WithHint("system.queries shows what is running; queue_timeout is the limit");
    } else {
      return false;
    }
    if (!outcome.ok()) waiting->record_.queued += clock().Now() - waiting->state_since_;
    std::exchange(waiting->turn_, std::nullopt)->Set(outcome);
    return true;
  });
  ShareMemory(tally);
}

void Workload::ShareMemory(const Tally& tally) {
  const size_t sharers = std::max<size_t>(tally.large + tally.large_loads, 1);
  const size_t share = budget_.limit() / 3 * 2 / sharers;
  const size_t assured = std::clamp(budget_.limit() / (4 * tally.active + 1), size_t{512} << 10,
                                    sql::Workspace::kAssuredBytes);
  for (Activity* activity : live_) {
    activity->memory_.set_share(share);
    activity->workspace_.assured_bytes.store(assured, std::memory_order_relaxed);
  }
}

Task<> Workload::Watch() {
  Backlog backlog(runtime_.executor);
  while (true) {
    const Duration pause = !queue_.empty() ? 25ms : !live_.empty() ? 200ms : 1000ms;
    co_await queued_.Wait(clock().Now() + pause);
    budget_.Refresh();
    const Instant cleared = backlog.cleared_through();
    for (Activity* activity : live_) {
      activity->WakeIfCancelled();
      const uint64_t work = activity->work_done();
      if (std::exchange(activity->work_seen_, work) != work) activity->worked_at_ = clock().Now();
      if (!activity->is_running() || activity->worked_at_ == kLongAgo) continue;
      const Instant idle_from = activity->worked_at_ + kIdleAfter;
      if (cleared > idle_from) {
        activity->worked_at_ = kLongAgo;
      } else if (clock().Now() > idle_from) {
        backlog.Probe(clock().Now());
      }
    }
    if (!live_.empty()) ServeQueue();
  }
}

}  // namespace colonnade::node
