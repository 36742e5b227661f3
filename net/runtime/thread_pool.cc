#include "net/runtime/thread_pool.h"

#include <fmt/core.h>

#include <condition_variable>
#include <optional>
#include <utility>

#include "net/runtime/thread.h"

namespace colonnade::net {

struct ThreadPool::Worker {
  std::condition_variable wake;
  bool asleep = false;
  bool has_worked = false;
  bool must_release = false;
  std::optional<Thread> thread;
};

ThreadPool::ThreadPool(std::string_view name, size_t threads) {
  for (size_t i = 0; i < threads; ++i) {
    Worker& worker = *workers_.emplace_back(std::make_unique<Worker>());
    worker.thread.emplace(fmt::format("{}-{}", name, i), [this, &worker] { Work(worker); });
  }
}

ThreadPool::~ThreadPool() {
  Stop();
  DropJobs();
}

void ThreadPool::Submit(Job job, bool behind) {
  std::unique_lock lock(mutex_);
  (behind ? jobs_behind_ : jobs_).push_back(std::move(job));
  if (sleeping_.empty()) return;
  Worker* worker = sleeping_.back();
  sleeping_.pop_back();
  worker->asleep = false;
  lock.unlock();
  worker->wake.notify_one();
}

void ThreadPool::Stop() {
  {
    const std::lock_guard lock(mutex_);
    stopped_ = true;
    sleeping_.clear();
  }
  for (const auto& worker : workers_) worker->wake.notify_one();
  for (const auto& worker : workers_) worker->thread.reset();
}

void ThreadPool::DropJobs() {
  // A job's destructor may submit another.
  while (!jobs_.empty() || !jobs_behind_.empty()) {
    std::exchange(jobs_, {}).clear();
    std::exchange(jobs_behind_, {}).clear();
  }
}

void ThreadPool::Sleep(Worker& worker, std::unique_lock<std::mutex>& lock) {
  worker.asleep = true;
  sleeping_.push_back(&worker);
  const auto woken = [&] { return !worker.asleep || stopped_; };
  const auto needed = [&] { return woken() || worker.must_release; };
  if (worker.has_worked && !worker.wake.wait_for(lock, kKeepFreedMemory, needed)) {
    worker.must_release = true;
  }
  for (; !woken(); worker.wake.wait(lock, needed)) {
    if (!std::exchange(worker.must_release, false)) continue;
    worker.has_worked = false;
    lock.unlock();
    ReleaseFreedMemory();
    lock.lock();
  }
}

// Those that are awake look for themselves.
void ThreadPool::AskForRoom() {
  const std::lock_guard lock(mutex_);
  for (Worker* worker : sleeping_) {
    worker->must_release = worker->has_worked;
    if (worker->must_release) worker->wake.notify_one();
  }
}

Job ThreadPool::TakeJob() {
  constexpr size_t kMostOvertakes = 8;
  const bool behind = !jobs_behind_.empty() && (jobs_.empty() || ++overtakes_ > kMostOvertakes);
  if (behind) overtakes_ = 0;
  std::deque<Job>& queue = behind ? jobs_behind_ : jobs_;
  Job job = std::move(queue.front());
  queue.pop_front();
  return job;
}

void ThreadPool::Work(Worker& worker) {
  std::unique_lock lock(mutex_);
  while (!stopped_) {
    if (jobs_.empty() && jobs_behind_.empty()) {
      Sleep(worker, lock);
      continue;
    }
    Job job = TakeJob();
    lock.unlock();
    job();
    job = {};
    KeepWithinLimit();
    lock.lock();
    worker.has_worked = true;
  }
}

}  // namespace colonnade::net
