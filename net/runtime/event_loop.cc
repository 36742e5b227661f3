#include "net/runtime/event_loop.h"

#include <sched.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include <algorithm>
#include <list>

#include "base/check.h"
#include "net/runtime/allocator.h"
#include "net/runtime/block_cache.h"
#include "net/runtime/uv_handle.h"

namespace colonnade::net {
namespace {

// The Raft log and the journal each have one sync in flight; the rest is room for more journals.
constexpr size_t kLogThreads = 4;
constexpr size_t kDiskThreads = 4;
// How long jobs that keep posting jobs may hold the sockets and timers off.
constexpr Duration kJobTimePerTurn = 200us;

thread_local const EventLoop* running_loop = nullptr;

// Outlives the handles, and lets libuv finish closing them.
struct Loop {
  Loop() {
    CHECK(uv_loop_init(&uv) == 0);
    CHECK(alarm_descriptor >= 0 && wake_descriptor >= 0);
  }
  ~Loop() {
    while (uv_run(&uv, UV_RUN_DEFAULT) != 0) {
    }
    CHECK(uv_loop_close(&uv) == 0);
    close(alarm_descriptor);
    close(wake_descriptor);
  }

  uv_loop_t uv{};
  // libuv's own timers count whole milliseconds, which is longer than a commit.
  int alarm_descriptor = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);
  // Not uv_async: in libuv 1.44 a loop that wakes on its waker's core spins until the waker has
  // finished, and then yields the core to it for a whole time slice.
  int wake_descriptor = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
};

// From Linux 6.12 on, a thread that asks for short time slices gets a busy core as soon as it
// wakes, with no greater share of it. Earlier kernels ignore the wish.
void AskForShortSlices() {
  struct {  // sched_setattr(2), which this C library does not declare.
    uint32_t size, policy;
    uint64_t flags;
    int32_t nice;
    uint32_t priority;
    uint64_t runtime_ns, deadline_ns, period_ns;
  } attributes{};
  if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) != 0) return;
  attributes.runtime_ns = 300'000;
  if (attributes.policy == SCHED_OTHER) (void)syscall(SYS_sched_setattr, 0, &attributes, 0);
}

struct SignalWatcher {
  explicit SignalWatcher(Job on_signal) : job(std::move(on_signal)) {}
  Job job;
  UvHandle<uv_signal_t> handle{this};
};

}  // namespace

struct EventLoop::Handles {
  explicit Handles(EventLoop* owner) : wake(owner), turn(owner), busy(owner), alarm(owner) {}

  Loop loop;
  UvHandle<uv_poll_t> wake;
  UvHandle<uv_prepare_t> turn;
  UvHandle<uv_idle_t> busy;  // While it is active, libuv polls without sleeping.
  UvHandle<uv_poll_t> alarm;
  std::list<SignalWatcher> signals;
};

EventLoop::EventLoop(size_t compute_threads)
    : compute_threads_(compute_threads),
      handles_(std::make_unique<Handles>(this)),
      pools_{{"log", kLogThreads}, {"disk", kDiskThreads}, {"compute", compute_threads}} {
  CHECK(uv_poll_init(uv(), handles_->wake.get(), handles_->loop.wake_descriptor) == 0);
  uv_poll_start(handles_->wake.get(), UV_READABLE, [](uv_poll_t* wake, int, int) {
    eventfd_t wakings = 0;
    eventfd_read(OwnerOf<EventLoop>(wake)->handles_->loop.wake_descriptor, &wakings);
  });
  uv_idle_init(uv(), handles_->busy.get());
  uv_prepare_init(uv(), handles_->turn.get());
  uv_prepare_start(handles_->turn.get(),
                   [](uv_prepare_t* turn) { OwnerOf<EventLoop>(turn)->FinishTurn(); });
  CHECK(uv_poll_init(uv(), handles_->alarm.get(), handles_->loop.alarm_descriptor) == 0);
  uv_poll_start(handles_->alarm.get(), UV_READABLE,
                [](uv_poll_t* alarm, int, int) { OwnerOf<EventLoop>(alarm)->RunDueTimers(); });
}

EventLoop::~EventLoop() {
  StopPools();
  while (!timers_.empty()) Cancel(timers_.begin()->first.second);
  end_of_turn_.clear();
  handles_.reset();
}

uv_loop_s* EventLoop::uv() const { return &handles_->loop.uv; }

Instant EventLoop::Now() const { return std::chrono::steady_clock::now(); }

int64_t EventLoop::WallMicros() const {
  return std::chrono::system_clock::now().time_since_epoch() / 1us;
}

Clock::TimerId EventLoop::Schedule(Instant when, Job job) {
  const TimerId timer = next_timer_++;
  timers_.emplace(std::pair(when, timer), std::move(job));
  timer_deadlines_.emplace(timer, when);
  if (when < alarm_) SetAlarm(when);
  return timer;
}

// Leaves the alarm as it is: most timers are cancelled, and an early alarm is cheaper than a system
// call for each.
void EventLoop::Cancel(TimerId timer) {
  const auto deadline = timer_deadlines_.extract(timer);
  // Extracted, so that the job is destroyed only when the map is whole again.
  if (!deadline.empty()) timers_.extract(std::pair(deadline.mapped(), timer));
}

void EventLoop::SetAlarm(Instant when) {
  alarm_ = when;
  itimerspec setting{};  // All zeros disarms it.
  if (when != kNever) {
    const Duration since_boot = std::max<Duration>(when.time_since_epoch(), 1ns);
    setting.it_value = {.tv_sec = since_boot / 1s, .tv_nsec = (since_boot % 1s).count()};
  }
  CHECK(timerfd_settime(handles_->loop.alarm_descriptor, TFD_TIMER_ABSTIME, &setting, nullptr) ==
        0);
}

void EventLoop::RunDueTimers() {
  const Instant now = Now();
  // Timers set from here on wait for the next turn, even if they are due.
  const TimerId first_new = next_timer_;
  while (!timers_.empty()) {
    const auto [when, timer] = timers_.begin()->first;
    if (when > now || timer >= first_new) break;
    timer_deadlines_.erase(timer);
    timers_.extract(timers_.begin()).mapped()();
  }
  SweepIfDue(now);
  // Setting the alarm also silences it.
  SetAlarm(timers_.empty() ? kNever : timers_.begin()->first.first);
}

void EventLoop::Post(Job job) {
  std::unique_lock lock(mutex_);
  posted_.push_back(std::move(job));
  const bool wake = std::exchange(needs_waking_, false) && running_loop != this;
  lock.unlock();
  if (wake) CHECK(eventfd_write(handles_->loop.wake_descriptor, 1) == 0);
}

void EventLoop::SubmitBehind(Job job) {
  pools_[static_cast<size_t>(Pool::kCompute)].Submit(std::move(job), /*behind=*/true);
}

void EventLoop::Submit(Pool pool, Job job) {
  pools_[static_cast<size_t>(pool)].Submit(std::move(job));
}

bool EventLoop::RunPostedJobs() {
  {
    const std::lock_guard lock(mutex_);
    needs_waking_ = false;
    running_.swap(posted_);
  }
  if (running_.empty()) return false;
  for (Job& job : running_) std::exchange(job, {})();
  running_.clear();
  return true;
}

void EventLoop::FinishTurn() {
  const Instant limit = Now() + kJobTimePerTurn;
  while (RunPostedJobs() && Now() < limit) {
  }
  for (const Job& job : std::exchange(end_of_turn_, {})) job();

  const std::lock_guard lock(mutex_);
  needs_waking_ = posted_.empty() && end_of_turn_.empty();
  if (needs_waking_) {
    uv_idle_stop(handles_->busy.get());
  } else {
    uv_idle_start(handles_->busy.get(), [](uv_idle_t*) {});
  }
}

void EventLoop::Run() {
  running_loop = this;
  AskForShortSlices();
  SetBlockCacheEnabled(true);
  uv_run(uv(), UV_RUN_DEFAULT);
  SetBlockCacheEnabled(false);
  running_loop = nullptr;
}

void EventLoop::Stop() {
  Post([this] { uv_stop(uv()); });
}

void EventLoop::StopPools() {
  for (ThreadPool& pool : pools_) pool.Stop();
  // Threads outside the pools may still post, and so may a job's destructor.
  const auto take_posted = [this] {
    const std::lock_guard lock(mutex_);
    return std::exchange(posted_, {});
  };
  do {
    for (ThreadPool& pool : pools_) pool.DropJobs();
  } while (!take_posted().empty());
}

void EventLoop::OnSignal(int signal, Job job) {
  uv_signal_t* handle = handles_->signals.emplace_back(std::move(job)).handle.get();
  CHECK(uv_signal_init(uv(), handle) == 0);
  const auto on_signal = [](uv_signal_t* watcher, int) { OwnerOf<SignalWatcher>(watcher)->job(); };
  CHECK(uv_signal_start(handle, on_signal, signal) == 0);
}

}  // namespace colonnade::net
