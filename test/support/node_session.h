#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "base/result.h"
#include "node/cluster/connection.h"
#include "test/support/memory_database.h"
#include "test/support/sim/cluster.h"

namespace colonnade::test {

// One connection to a node of a simulated cluster, as a PostgreSQL client would have. It must not
// be used once that node's process has ended.
class NodeSession {
 public:
  NodeSession(sim::Cluster& cluster, size_t node, node::RequestOptions options = {});

  // As a simple query. The last statement answers.
  Result<QueryAnswer> Run(std::string_view sql, bool more_follow = false);
  // The rows' lines, or the tag and count as in "UPDATE 2", or "ERROR 42P01".
  std::string Query(std::string_view sql, bool more_follow = false);
  Status Sync();
  // As when the client goes away.
  void Drop() { connection_.reset(); }

  size_t most_rows = SIZE_MAX;  // A longer answer is cut off with an error.

  node::Connection& connection() { return *connection_; }

 private:
  sim::Cluster& cluster_;
  std::unique_ptr<node::Connection> connection_;
  node::Response response_;
};

}  // namespace colonnade::test
