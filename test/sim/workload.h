#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/async/task.h"
#include "test/sim/clients.h"
#include "test/sim/history.h"

namespace colonnade::sim {

// Clients that use the database at random through any node, and tell the history what they hear.
class Workload final : public Clients {
 public:
  explicit Workload(Stage& stage) : Clients(stage, "workload", stage.random.Between(2, 6)) {}

  // Lowers the settings, so that a hundred writes cause flushes, merges and images.
  Task<> Prepare() override;
  // Every node must take a write and show every row.
  Task<> Prove() override;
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

  Task<> Act(size_t client) override;

  Write PlanInsert(std::vector<TableNumber> tables);
  Write PlanLoad(TableNumber table);
  Write PlanCreate();
  Write PlanDrop(TableNumber table);
  std::string SomeCopies();
  std::string SomeTotalsQuery(TableNumber table);
  uint64_t SomeRowCount();

  Task<> Submit(Write write);
  Task<Fate> Attempt(size_t node, const Write& write);
  Task<bool> Read(size_t node, TableNumber table, bool whole_rows, node::RequestOptions options);
  Task<bool> Command(std::string_view kind, std::string sql, std::vector<TableNumber> needs = {});
  // Whether a fault explains the error. If nothing does, that is a violation.
  bool Explain(const Error& error, History::Moment sent, const std::vector<TableNumber>& tables);

  History history_{findings_};
  const bool spills_ = random_.Chance(0.15);
  TableNumber next_table_ = 1;
  std::vector<Write> labelled_;  // Acknowledged, to be sent again much later.
};

}  // namespace colonnade::sim
