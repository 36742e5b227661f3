#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <tuple>
#include <vector>

#include "base/async/promise.h"
#include "base/async/task.h"
#include "catalog/catalog.h"
#include "node/cluster/control/peers.h"
#include "node/cluster/services.h"
#include "sql/distributed/summaries.h"

namespace colonnade::node {

// Asks the nodes that hold a table for the statistics of its columns, and remembers them until the
// table has grown or shrunk by a tenth.
class Summarizer {
 public:
  explicit Summarizer(Services& services);

  // Of the columns that the plan scans. It leaves out those that some node could not tell of.
  Task<> Gather(const sql::Plan& plan, const catalog::Catalog& catalog,
                const sql::distributed::Layouts& layouts, std::span<const NodeId> nodes,
                sql::distributed::Summaries& summaries);

 private:
  using Key = std::tuple<ObjectId, uint64_t, ColumnId>;  // With the table's revision.
  struct Known {
    uint64_t rows = 0;  // Of the table, at the time.
    sql::distributed::ColumnSummary summary;
  };
  struct Question;

  Task<> Ask(NodeId node, Message request, Promise<Result<Message>> answer);
  Task<> Learn(Question& question);
  Task<Result<Message>> Answer(Message request);

  Services& services_;
  std::map<Key, Known> known_;
  TaskScope tasks_;
};

}  // namespace colonnade::node
