#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>

#include "test/sim/clients.h"

namespace colonnade::sim {

// A table whose quorum is 1, so that one node can take the only copy of a write with it. No read
// may then be short. It must fail and name the tablet until the operator accepts the loss, and
// after that lack exactly as many rows as were given up.
class FragileTable final : public Clients {
 public:
  explicit FragileTable(Stage& stage) : Clients(stage, "fragile", 2) {}

  Task<> Prepare() override;
  void Start() override;
  // Accepts what has been lost, as an operator would.
  Task<> Prove() override;

 private:
  Task<> Act(size_t client) override;
  Task<> Insert();
  Task<Status> Read();
  void CheckRows(std::set<int64_t> missing, const Answer& answer);
  Task<> AcceptLoss(uint64_t tablet);

  const int64_t replicas_ = stage_.Pick({1, 1, 2, 3});
  int64_t next_id_ = 0;
  int64_t first_id_at_risk_ = 0;  // Earlier rows have had the time to reach a second replica.
  std::set<int64_t> acknowledged_;
  std::optional<size_t> given_up_ = 0;  // Absent if an answer did not arrive.
};

}  // namespace colonnade::sim
