#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/async/task.h"
#include "base/ids.h"
#include "base/result.h"
#include "catalog/table.h"
#include "node/cluster/request.h"
#include "tablet/history/change_reader.h"

// A table as a ledger: its changes in commit order, as docs/history.md describes them.
namespace colonnade::node {

struct Services;

struct FeedRequest {
  std::string table;  // A name as SQL would write it.
  Version after = 0;
  std::optional<Version> until;
  bool follow = false;  // Wait for further commits, instead of ending at the present.
  RequestOptions options;
};

struct FeedBatch : tablet::ChangeBatch {
  std::shared_ptr<const catalog::Table> table;    // Whose columns the rows have.
  std::shared_ptr<const catalog::Table> earlier;  // The definition before a kAlter.
};

// Event loop only.
class FeedSink {
 public:
  virtual ~FeedSink() = default;
  // Once, when the request has been found valid.
  virtual void Begin() = 0;
  // The feed reads no further until this ends.
  virtual Task<Status> Consume(FeedBatch batch) = 0;
};

// kSnapshotTooOld if some of the changes are no longer kept. After any failure, a new request from
// the last kCommit goes on with no gap and no repeat, on any node.
Task<Status> RunFeed(Services& services, FeedRequest request, FeedSink& sink);

}  // namespace colonnade::node
