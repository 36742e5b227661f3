#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/async/task.h"
#include "test/sim/clients.h"

namespace colonnade::sim {

// Clients that change rows in transactions, and check what they read. Each anomaly breaks a rule:
//   accounts  A lost update or a torn commit makes the balances differ from the recorded moves, and
//             read skew makes them add up wrongly over the statements of one transaction.
//   claims    A key has one row, and belongs for good to the one insert that was acknowledged.
//   tallies   Upserts count every acknowledged increment, and no more than were attempted.
//   duty      Someone is always on duty, which only write skew could change.
class Bank final : public Clients {
 public:
  explicit Bank(Stage& stage);

  Task<> Prepare() override;
  Task<> Prove() override;

 private:
  enum class Fate : uint8_t { kUnknown, kCommitted, kRefused };

  // A transaction over several requests. After an error it is over, and sends nothing more.
  struct Dialogue {
    size_t node = 0;
    std::string name;
    bool has_begun = false;
    Fate fate = Fate::kUnknown;
  };

  Task<> Act(size_t client) override;

  Task<bool> TransferInOneRequest();
  Task<> TransferInSteps();
  Task<> RewriteAccounts();
  Task<> AddUpInSteps();
  Task<> Claim();
  Task<> ClaimByLoad();
  Task<> Tally();
  Task<> SwitchDuty();

  Task<bool> CheckAccounts();
  Task<bool> CheckClaims();
  Task<bool> CheckTallies();
  Task<bool> CheckDuty();

  Dialogue Begin();
  Task<std::optional<Answer>> Say(Dialogue& dialogue, std::string sql);
  // Checks that an error has a cause.
  Task<Result<Answer>> Transact(size_t node, Request request);
  Task<Result<Answer>> Transact(std::string sql);
  static Fate FateOf(const Result<Answer>& answer);
  int64_t NewId() { return ++last_id_; }

  // Enough of them, now and then, that a statement on all is a large write.
  const int64_t accounts_;
  int64_t last_id_ = 0;
  std::map<int64_t, Fate> moves_;
  std::map<int64_t, Fate> claimants_;
  std::map<int64_t, int64_t> owner_of_key_;  // As acknowledged or read.
  int64_t next_key_ = 0;
  int64_t tallies_committed_ = 0;
  int64_t tallies_possible_ = 0;
};

}  // namespace colonnade::sim
