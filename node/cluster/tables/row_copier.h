#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "base/async/task.h"
#include "base/result.h"
#include "node/cluster/request_context.h"
#include "node/cluster/transactions/transaction.h"
#include "sql/session.h"
#include "sql/table_work.h"
#include "tablet/history/versions.h"
#include "tablet/table_snapshot.h"

namespace colonnade::node {

// The definition of the place, with only its partitions.
std::shared_ptr<const catalog::Table> TableAtPlace(const sql::TablePlace& place,
                                                   const catalog::Catalog& catalog);

// Follows what others commit to some tablets after a transaction's snapshot.
class TabletFollower {
 public:
  TabletFollower(RequestContext& request, const Transaction& transaction,
                 std::shared_ptr<const catalog::Table> table);

  // Those of the table's that others can write.
  const std::vector<TabletId>& tablets() const { return tablets_; }
  Version seen_through() const { return seen_through_; }
  // Since the last call. kSerializationFailure if a tablet has left the table.
  Task<Result<tablet::TableChanges>> TakeChanges();

 private:
  RequestContext& request_;
  const std::shared_ptr<const catalog::Table> table_;
  std::vector<TabletId> tablets_;
  Version seen_through_;
};

// Carries out one sql::RowPass: first over the rows that the transaction sees, and then, as often
// as it is asked, over what others have committed meanwhile.
class RowCopier {
 public:
  // The transaction has the statement's changes. All the arguments outlive this.
  RowCopier(RequestContext& request, Transaction& transaction, const sql::Session& session,
            const sql::RowPass& pass);

  Task<Status> CopySnapshot();
  // Tells how many rows had come or gone.
  Task<Result<uint64_t>> CatchUp();
  // The table whose writers must be held back for the last CatchUp, or zero.
  ObjectId followed_table() const {
    return follower_.tablets().empty() ? ObjectId{} : pass_.source->id;
  }

 private:
  class Sink;

  Task<Result<uint64_t>> Copy(tablet::TableSnapshot rows, Version own_after);
  Task<Result<uint64_t>> Execute(tablet::TableSnapshot rows, sql::RowSink& sink);
  Task<Result<uint64_t>> Delete(tablet::TableSnapshot removed);
  int64_t OriginOf(int64_t tablet, int64_t row) const;

  RequestContext& request_;
  Transaction& transaction_;
  const sql::Session& session_;
  const sql::RowPass& pass_;
  const std::shared_ptr<const catalog::Table> target_;  // Null if the rows are only checked.
  TabletFollower follower_;
  // Each copy stores where it came from, so that it can follow its original's deletion. That takes
  // space, and is spared where nothing has been deleted: a first deletion is then a conflict.
  bool stores_origins_ = false;
  std::map<TabletId, int64_t> tablet_numbers_;
};

}  // namespace colonnade::node
