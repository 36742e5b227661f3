#pragma once

#include <cstddef>
#include <deque>
#include <memory>
#include <mutex>
#include <string_view>
#include <vector>

#include "base/callback.h"
#include "net/runtime/allocator.h"

namespace colonnade::net {

// Threads that run jobs in the order given, and sleep when there are none.
class ThreadPool {
 public:
  ThreadPool(std::string_view name, size_t threads);
  ~ThreadPool();

  // Safe from any thread. Jobs that are `behind` get one turn in a few while others wait.
  void Submit(Job job, bool behind = false);
  // Waits for the running jobs. The others, and any submitted later, never run.
  void Stop();
  // Destroys the jobs that never ran. Only after Stop.
  void DropJobs();

 private:
  struct Worker;
  void Work(Worker& worker);
  Job TakeJob();
  void Sleep(Worker& worker, std::unique_lock<std::mutex>& lock);
  void AskForRoom();

  std::mutex mutex_;  // Guards the next five.
  std::deque<Job> jobs_;
  std::deque<Job> jobs_behind_;
  size_t overtakes_ = 0;           // Since a job from behind was last taken.
  std::vector<Worker*> sleeping_;  // The last to fall asleep wakes first: its cache is warmest.
  bool stopped_ = false;
  std::vector<std::unique_ptr<Worker>> workers_;
  RoomRequests room_requests_{[this] { AskForRoom(); }};
};

}  // namespace colonnade::net
