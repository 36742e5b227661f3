#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "base/callback.h"

namespace colonnade {

// Separate pools, so that a query never delays a file write, and neither delays a commit.
enum class Pool : uint8_t {
  kLog,      // Syncs of the Raft log and the journal.
  kDisk,     // Other blocking file work.
  kCompute,  // Queries, parsing, encoding and merges, with the reads that they need.
};

// A node's threads: one event loop, which owns all cluster state and never blocks, and the pools.
// The simulator runs them all in one thread, so a job must never wait for another job. A node is
// destroyed only after its pools have stopped; jobs that have not started by then are dropped.
class Executor {
 public:
  virtual ~Executor() = default;

  // Runs the job on the event loop, later, in the order posted. Safe from any thread.
  virtual void Post(Job job) = 0;
  // Runs the job on a thread of the pool, in any order. Safe from any thread.
  virtual void Submit(Pool pool, Job job) = 0;
  // On the compute pool, for work that has had much time already: other jobs mostly go first.
  virtual void SubmitBehind(Job job) { Submit(Pool::kCompute, std::move(job)); }

  virtual size_t compute_threads() const = 0;
};

}  // namespace colonnade
