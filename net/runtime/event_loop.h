#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <utility>
#include <vector>

#include "base/callback.h"
#include "base/runtime/clock.h"
#include "base/runtime/executor.h"
#include "net/runtime/thread_pool.h"

struct uv_loop_s;

namespace colonnade::net {

// The real Clock and Executor: a libuv loop and the three pools. A turn of the loop handles the
// sockets and timers that are ready, runs the posted jobs, and then writes what they all queued.
//
// "The loop's thread" is the one in Run, or the only user while none is. To shut down: Stop, then
// StopPools, then destroy whatever uses the loop, and the loop last.
class EventLoop final : public Clock, public Executor {
 public:
  explicit EventLoop(size_t compute_threads);
  ~EventLoop() override;

  Instant Now() const override;
  int64_t WallMicros() const override;
  TimerId Schedule(Instant when, Job job) override;
  void Cancel(TimerId timer) override;

  void Post(Job job) override;
  void Submit(Pool pool, Job job) override;
  void SubmitBehind(Job job) override;
  size_t compute_threads() const override { return compute_threads_; }

  // Returns after the turn in which Stop is called. It may then be called again.
  void Run();
  void Stop();  // Safe from any thread.
  // Waits for the pools' running jobs, and drops every job that has not started, posted ones too.
  void StopPools();

  // Runs the job once this turn's other work is done, before the loop sleeps.
  void AtEndOfTurn(Job job) { end_of_turn_.push_back(std::move(job)); }
  // Runs the job on the loop each time that the process gets the signal.
  void OnSignal(int signal, Job job);

  uv_loop_s* uv() const;

 private:
  struct Handles;

  void FinishTurn();
  bool RunPostedJobs();
  void RunDueTimers();
  void SetAlarm(Instant when);

  const size_t compute_threads_;
  std::unique_ptr<Handles> handles_;

  std::mutex mutex_;  // Guards the next two.
  std::vector<Job> posted_;
  bool needs_waking_ = false;  // The loop may be asleep, and nobody has woken it yet.

  std::vector<Job> running_;  // Kept for its capacity.
  std::vector<Job> end_of_turn_;

  TimerId next_timer_ = 1;
  std::map<std::pair<Instant, TimerId>, Job> timers_;
  std::unordered_map<TimerId, Instant> timer_deadlines_;
  Instant alarm_ = kNever;  // No later than the first timer.

  ThreadPool pools_[3];  // By Pool.
};

}  // namespace colonnade::net
