#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/async/task.h"
#include "test/sim/history.h"
#include "test/sim/stage.h"

namespace colonnade::sim {

// Clients that use the database at random through any node, and tell the history what they hear.
class Workload {
 public:
  explicit Workload(Stage& stage);

  // Lowers the settings, so that a few hundred writes cause flushes, merges and images.
  Task<> Prepare();
  void StartClients();
  void StopClients() { stopping_ = true; }
  bool idle() const { return running_clients_ == 0; }

  // For a cluster that is whole again: every node must take a write and show every row.
  Task<> ProveService();
  Task<> OptimizeAll();

 private:
  struct Write {
    WriteId id;
    Request request;
    std::vector<TableNumber> needs;     // Tables that must exist.
    std::optional<uint64_t> row_count;  // That the answer must give.
    bool doomed = false;                // It has a fault of its own, and must not commit.
  };
  enum class Fate : uint8_t { kAcknowledged, kWorthRetrying, kRejected };

  Task<> RunClient();
  Task<> Act();

  Write PlanInsert(std::vector<TableNumber> tables);
  Write PlanLoad(TableNumber table);
  Write PlanCreate();
  Write PlanDrop(TableNumber table);
  std::string TableClauses();
  uint64_t SomeRowCount();

  Task<> Submit(Write write);
  Task<Fate> Attempt(size_t node, const Write& write);
  Task<bool> Read(size_t node, TableNumber table, bool whole_rows, node::RequestOptions options);
  Task<bool> Command(size_t node, std::string sql, std::optional<TableNumber> table = {});
  Task<> Insist(std::string sql);
  Task<Result<Answer>> Send(size_t node, Request request);
  // Whether a fault explains the error. If nothing does, that is a violation.
  bool Excuse(const Error& error, History::Moment sent, const std::vector<TableNumber>& tables);

  Stage& stage_;
  Random& random_ = stage_.random;
  History history_{stage_.findings};
  const size_t clients_;
  const Duration longest_rest_;
  TableNumber next_table_ = 1;
  std::vector<Write> labelled_;  // Acknowledged, to be sent again much later.
  std::string last_error_;
  size_t running_clients_ = 0;
  bool stopping_ = false;
};

}  // namespace colonnade::sim
