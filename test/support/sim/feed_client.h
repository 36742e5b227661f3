#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/callback.h"
#include "base/result.h"
#include "node/cluster/feed/feed.h"
#include "test/support/sim/cluster.h"

namespace colonnade::sim {

// One request for a table's changes, on a node of a simulated cluster.
struct FeedCall {
  bool has_begun = false;
  bool is_stalled = false;  // While it is, the client takes no further batch.
  std::vector<node::FeedBatch> batches;
  std::optional<Status> outcome;  // Absent while it runs, and if its node went away.
};

std::shared_ptr<FeedCall> StartFeed(Cluster& cluster, size_t node, node::FeedRequest request);
// Runs the world until the feed ends.
std::shared_ptr<FeedCall> ReadFeed(Cluster& cluster, size_t node, node::FeedRequest request);

// A copy of a table that is kept by its changes alone.
class FeedCopy {
 public:
  FeedCopy() = default;
  FeedCopy(Version version, const std::multiset<std::string>& rows)
      : version_(version), committed_(rows), pending_(rows) {}

  // A version counts only once it has ended, and then it is passed to `on_commit`. Fails if the
  // changes cannot follow those so far.
  Status Apply(const node::FeedBatch& batch, const Callback<void(Version)>& on_commit);
  // Forgets a version that did not end, as a client does before it resumes.
  void Disconnect();

  Version version() const { return version_; }
  const std::multiset<std::string>& rows() const { return committed_; }

 private:
  void Alter(const node::FeedBatch& batch);

  Version version_ = 0;
  std::multiset<std::string> committed_;
  std::optional<tablet::Change> last_;  // Of the version that has not ended.
  std::multiset<std::string> pending_;
};

}  // namespace colonnade::sim
