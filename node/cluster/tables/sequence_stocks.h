#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string_view>

#include "base/async/signal.h"
#include "base/async/task.h"
#include "base/result.h"
#include "base/runtime/runtime.h"
#include "catalog/sequence.h"
#include "node/cluster/control/consensus.h"
#include "node/cluster/data/committer.h"
#include "node/cluster/data/patience.h"

namespace colonnade::node {

// Moves the sequence on by as many of `count` values as it has left, and tells how many those are.
uint64_t Advance(catalog::Sequence& sequence, uint64_t count);
Error Exhausted(std::string_view name, const catalog::Sequence& sequence);

// Values of one sequence that nobody else will get, in order.
class ReservedValues {
 public:
  uint64_t size() const { return size_; }
  // The `count` values that follow the position.
  void Append(const catalog::Sequence& position, uint64_t count);
  void Append(ReservedValues later);
  ReservedValues TakeFirst(uint64_t count);
  int64_t Pop();

  // The position to which the catalog can go back, if its last reservation ends these values.
  std::optional<catalog::Sequence> Rewound(const catalog::Sequence& latest) const;
  bool IsVoid(const catalog::Sequence& latest) const;

 private:
  struct Run {
    catalog::Sequence position;  // With the revision and generation that reserving the run left.
    uint64_t count = 0;
    bool ends_reservation = true;
  };

  std::deque<Run> runs_;
  uint64_t size_ = 0;
};

// This node's share of each sequence. A value is reserved in the catalog before anyone sees it, so
// none repeats after a crash. A sequence in light use is reserved value by value, and has no gaps;
// a busy one in growing ranges, whose rest goes back when it falls idle. Event loop only.
class SequenceStocks {
 public:
  SequenceStocks(Runtime runtime, Consensus& consensus, Committer& committer);

  struct Demand {
    ObjectId sequence{};
    uint64_t needed = 0;
    uint64_t extra = 0;  // Welcome, as more will be needed.
    // Set if a transaction has altered the sequence, and so cannot share values with others.
    std::optional<catalog::Sequence> own_rules;
  };

  bool Has(ObjectId sequence) const;
  // Fewer than are needed only at the end of the sequence.
  Task<Result<ReservedValues>> Take(Demand demand, Patience patience);
  // For values that were not used.
  Task<> PutBack(ObjectId sequence, ReservedValues values, bool are_shared);
  // As setval does.
  Task<Status> SetPosition(ObjectId sequence, catalog::Sequence position, Patience patience);

 private:
  struct Stock {
    ReservedValues values;
    uint64_t demanded = 0;  // By those who wait.
    uint64_t ahead = 0;     // How many more to reserve than that.
    uint64_t streak = 0;    // Of reservations in quick succession, with no other node's between.
    uint64_t revision = 0;  // That the last one left.
    Instant used_at{};
    bool is_reserving = false;
  };

  Task<Result<ReservedValues>> Reserve(const Demand& demand, Stock* stock, Patience patience);
  void Pace(Stock& stock, const catalog::Sequence& latest, bool is_contended);
  Task<Result<bool>> Move(ObjectId id, const catalog::Sequence& position, Patience patience);
  Task<> GiveBack(ObjectId id, ReservedValues values);
  Task<> GiveBackWhenIdle(ObjectId id);

  Runtime runtime_;
  Consensus& consensus_;
  Committer& committer_;
  std::map<ObjectId, Stock> stocks_;
  Signal reserved_;
  TaskScope tasks_;
};

}  // namespace colonnade::node
