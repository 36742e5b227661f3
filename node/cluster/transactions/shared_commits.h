#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <unordered_set>
#include <vector>

#include "base/async/promise.h"
#include "base/async/task.h"
#include "base/result.h"
#include "node/cluster/request_context.h"
#include "node/cluster/transactions/footprint.h"
#include "node/cluster/transactions/row_changes.h"

namespace colonnade::node {

// A whole transaction that changed a few rows of one table.
struct SmallWrite {
  std::shared_ptr<const catalog::Table> table;
  HeldRows rows;
  Footprint footprint;
  catalog::CatalogPtr snapshot;
  bool is_doubted = false;  // See Transaction::DoubtSnapshot.
  std::string label;
  uint64_t fingerprint = 0;
  uint64_t row_count = 0;
  uint64_t rows_rejected = 0;
};

// Whether an INSERT that reads nothing means the same in both, and is allowed alike.
bool BindsAlike(const catalog::Catalog& then, const catalog::Catalog& now, ObjectId table);

// Lets this node's small writes to a table share their parts, their lookups of keys and a commit
// record. A write goes at once unless groups are under way, and then with all that gather
// meanwhile. So a lone client never waits, and groups grow with the load.
class SharedCommits {
 public:
  explicit SharedCommits(Services& services) : services_(services) {}

  // The version at which it committed. Empty if it has not, and must try on its own: that is how
  // one write's conflict or fault is kept from failing the others.
  Task<Result<std::optional<Version>>> Commit(const RequestContext& request, SmallWrite write);

 private:
  using Verdict = Result<std::optional<Version>>;

  struct Member {
    SmallWrite write;
    std::vector<uint64_t> claims;  // What no other undecided member may have.
    Promise<Verdict> verdict;
    bool is_taken = false;
  };
  using Group = std::vector<std::shared_ptr<Member>>;

  struct TableQueue {
    std::deque<std::shared_ptr<Member>> waiting;
    std::unordered_set<uint64_t> claimed;
    size_t groups = 0;
    bool is_storing = false;
  };

  void StartGroup(ObjectId table);
  Task<> RunGroup(ObjectId table, Group group);
  Task<Verdict> StoreAndCommit(ObjectId table, Group members, bool& is_storing);

  Services& services_;
  std::map<ObjectId, TableQueue> queues_;
  TaskScope tasks_;
};

}  // namespace colonnade::node
