#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/async/task.h"
#include "node/cluster/request_context.h"
#include "node/cluster/tables/drawn_values.h"
#include "node/cluster/tables/sequence_stocks.h"
#include "node/cluster/transactions/transaction.h"
#include "sql/sequences.h"
#include "sql/statement.h"

namespace colonnade::node {

// Serves nextval and its kin to one statement or load, as its session's `sequences`.
//
// A sequence that the transaction has created or restarted is its own until it commits, and moves
// with it. Any other moves for good, whatever becomes of the transaction.
class StatementSequences final : public sql::Sequences {
 public:
  // `on_old_catalog` says that the session's catalog may lack an acknowledged setval.
  StatementSequences(RequestContext& request, Transaction& transaction, sql::Session& session,
                     DrawnValues& drawn, bool on_old_catalog = false);
  ~StatementSequences() override { session_.sequences = nullptr; }

  // Gets the first values, for those calls that could not wait for them.
  Task<> Prepare(const sql::Statement& statement);
  // Must be awaited once the last call is over, with how the statement fared.
  Task<Status> Finish(Status outcome);

  Status Next(std::string_view name, std::span<int64_t> values) override;
  Status Order(std::string_view name, size_t count) override;
  Status Set(std::string_view name, int64_t value, bool is_called) override;
  Result<int64_t> Current(std::string_view name) override;
  Result<int64_t> Last() override;
  bool is_drawing() const override { return is_drawing_; }
  bool is_short() const override { return orders_ > 0; }
  void WhenStocked(Job resume) override;

 private:
  struct Use {
    ObjectId id{};
    std::string name;
    catalog::Sequence sequence;
    catalog::Privileges checked = 0;
    bool is_own = false;
    bool is_altered = false;
    bool has_moved = false;  // The position in `sequence` is the one that counts, and is unsaved.
    ReservedValues values;
    size_t calls = 1;  // For each row.
    uint64_t drawn = 0;
    bool is_ordered = false;
    std::optional<Error> failure;  // Why no more values will come.
  };

  Result<Use*> Find(std::string_view name, catalog::Privileges needed);
  Status CheckAccess(const Use& use, catalog::Privileges needed) const;
  Status CheckAccessIn(const catalog::Catalog& catalog, const Use& use,
                       catalog::Privileges needed) const;
  void OrderLocked(Use& use, uint64_t count);
  Task<> Deliver(Use& use, SequenceStocks::Demand demand);
  Task<Result<ReservedValues>> Obtain(SequenceStocks::Demand demand);
  Task<> WaitForOrders();
  Task<Status> Settle(Use& use);

  RequestContext& request_;
  Transaction& transaction_;
  sql::Session& session_;
  DrawnValues& drawn_;
  const std::vector<ObjectId> restarted_;
  const PersistentMap<ObjectId, catalog::Sequence> snapshot_;
  const catalog::CatalogPtr later_access_;  // Null unless privileges changed after the snapshot.
  const bool on_old_catalog_;
  bool is_drawing_ = false;
  std::atomic<size_t> orders_ = 0;

  std::mutex mutex_;  // Guards the next three.
  std::map<ObjectId, Use> uses_;
  std::map<std::string, Use*, std::less<>> names_;
  std::vector<Job> waiting_;

  TaskScope tasks_;
};

}  // namespace colonnade::node
