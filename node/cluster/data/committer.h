#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <utility>

#include "base/async/promise.h"
#include "base/async/signal.h"
#include "base/async/task.h"
#include "base/result.h"
#include "base/runtime/runtime.h"
#include "catalog/edit.pb.h"
#include "node/cluster/control/consensus.h"
#include "node/cluster/data/patience.h"

namespace colonnade::node {

// For a record that may or may not have been committed.
Error UnknownCommitOutcome();
// For a failed step towards a write, such as reserving ids. Whatever became of that step, the
// request itself has written nothing.
Error NoLeaderToCommit();

// This node's writer (catalog/writers.h): it gets commit records into the log exactly once. It
// learns each outcome from the node's own catalog, so a lost answer or a new leader changes
// nothing.
class Committer {
 public:
  // An open transaction. Dropping it gives the transaction up, and frees whatever it staged.
  class Ticket {
   public:
    Ticket(Ticket&& other) noexcept
        : committer_(std::exchange(other.committer_, nullptr)),
          id_(other.id_),
          attempt_(other.attempt_),
          decided_(other.decided_) {}
    ~Ticket() {
      if (committer_ != nullptr) committer_->Settle(*this);
    }
    catalog::TransactionId id() const { return id_; }

   private:
    friend class Committer;
    Ticket(Committer& committer, catalog::TransactionId id) : committer_(&committer), id_(id) {}

    Committer* committer_;
    catalog::TransactionId id_;
    uint32_t attempt_ = 0;
    bool decided_ = false;
  };

  Committer(Runtime runtime, Consensus& consensus);

  bool is_open() const { return writer_ != catalog::WriterId{}; }
  Task<Result<Ticket>> Begin(Patience patience);

  // The outcome, which may be a rejection. Of the errors, only kOutcomeUnknown leaves a doubt.
  // After a rejection with `may_retry`, it can be called again with the same ticket and parts.
  Task<Result<catalog::Outcome>> Commit(Ticket& ticket, catalog::pb::Commit record,
                                        Patience patience);
  // For a record that stages nothing. A rejection is an error here.
  Task<Result<catalog::Outcome>> CommitAlone(catalog::pb::Commit record, Patience patience);

 private:
  Task<> OpenWriter();
  Task<> WatchCatalog();
  Task<> AnnounceAbandoned();
  bool HasAbandonedIntent() const;
  void DescribeSettled(catalog::pb::Commit& record) const;
  void Settle(const Ticket& ticket);

  Runtime runtime_;
  Consensus& consensus_;

  catalog::WriterId writer_{};
  uint64_t next_sequence_ = 0;
  std::set<uint64_t> unsettled_;
  std::set<uint64_t> intents_;  // The transactions that asked for one.
  bool has_abandoned_ = false;
  Signal opened_;
  Signal abandoned_;
  // Woken when the record has an outcome, or should be sent again.
  struct Waiter {
    uint32_t attempt;
    Promise<bool> woken;
  };
  std::map<catalog::TransactionId, Waiter> waiting_;
  TaskScope tasks_;
};

}  // namespace colonnade::node
