#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <list>
#include <vector>

#include "base/async/signal.h"
#include "base/async/task.h"
#include "base/runtime/runtime.h"
#include "node/cluster/workload/activity.h"
#include "node/cluster/workload/budget.h"
#include "sql/spill_space.h"

namespace colonnade::node {

class Consensus;

// What one node is working on, and what waits its turn. Statements that need much memory run a few
// at a time and share it evenly; others pass them. One that has done nothing for a while, as when
// its client does not read, holds no place. Event loop only.
class Workload {
 public:
  Workload(Runtime runtime, Consensus& consensus, tablet::PartStore& store, size_t memory_limit);

  Clock& clock() const { return runtime_.clock; }
  MemoryBudget& budget() { return budget_; }
  sql::SpillSpace& spill() { return spill_; }
  uint64_t spill_bytes() const { return spill_.used(); }

  // If so, a statement can start without anybody finding out how much it needs.
  bool HasRoomForLarge() const;
  // Those that are going on, and then the latest that have ended.
  std::vector<ActivityRecord> List() const;
  // Stops all with this id. Fails if the caller may not, and gives false if there is none.
  Result<bool> Cancel(uint64_t id, catalog::RoleId caller);

 private:
  friend class Activity;

  struct Tally {
    size_t active = 0;
    size_t large = 0;
    size_t large_loads = 0;
  };

  void Enter(Activity& activity);
  void Leave(Activity& activity);
  // Else it is in the queue.
  bool TryToStart(Activity& activity);

  Tally Count() const;
  void Add(const Activity& activity, Instant now, Tally& tally) const;
  size_t MostLarge() const;
  bool MayStart(const Activity& activity, const Tally& tally) const;
  bool IsWithinCaps(const Activity& activity) const;
  void Start(Activity& activity, Tally& tally);
  void ServeQueue();
  void ShareMemory(const Tally& tally);
  void Remember(ActivityRecord record);
  Task<> Watch();

  Runtime runtime_;
  Consensus& consensus_;
  MemoryBudget budget_;
  sql::SpillSpace spill_;
  uint64_t next_id_;
  std::list<Activity*> live_;
  std::list<Activity*> queue_;
  // Apart, so that a flood of quick statements does not push out the others. The oldest first.
  std::deque<ActivityRecord> quick_;
  std::deque<ActivityRecord> slow_or_failed_;
  std::deque<ActivityRecord> loads_;
  Signal queued_;
  TaskScope tasks_;
};

}  // namespace colonnade::node
