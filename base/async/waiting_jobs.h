#pragma once

#include <mutex>
#include <utility>
#include <vector>

#include "base/callback.h"

namespace colonnade {

// Producers that wait for room in a queue. The queue's mutex guards them.
class WaitingJobs {
 public:
  void Add(Job resume) { jobs_.push_back(std::move(resume)); }
  std::vector<Job> Take() { return std::exchange(jobs_, {}); }
  // They run without the lock, as they may add to the queue at once.
  void Resume(std::unique_lock<std::mutex> lock) {
    const std::vector<Job> jobs = Take();
    lock.unlock();
    for (const Job& resume : jobs) resume();
  }

 private:
  std::vector<Job> jobs_;
};

}  // namespace colonnade
