#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "node/cluster/request.h"
#include "node/cluster/tables/drawn_values.h"
#include "node/cluster/transactions/transaction.h"
#include "sql/session.h"
#include "sql/statement.h"

namespace colonnade::node {

// A session's settings and where its transaction stands, by PostgreSQL's rules. It does no I/O.
class SessionState {
 public:
  enum class Phase : uint8_t { kIdle, kImplicit, kBlock, kFailed };

  explicit SessionState(sql::Session session) : session_(std::move(session)) {}

  Phase phase() const { return phase_; }
  bool in_block() const { return phase_ == Phase::kBlock || phase_ == Phase::kFailed; }
  const sql::Session& session() const { return session_; }
  // Null until it makes a temporary relation. They are dropped once this is let go.
  std::shared_ptr<const std::string>& temp_schema() { return temp_schema_; }
  DrawnValues& drawn() const { return *drawn_; }
  // Null until a statement needs a snapshot.
  const std::shared_ptr<Transaction>& transaction() const { return transaction_; }

  // From kIdle.
  void Start(int64_t now_micros, bool as_block);
  void Attach(std::shared_ptr<Transaction> transaction) { transaction_ = std::move(transaction); }
  // As by SET, which a rollback undoes.
  void ChangeSession(sql::Session changed);
  // Any transaction control but COMMIT and ROLLBACK.
  Status Control(const sql::Command& command, Response& response);

  // These two lead to kIdle.
  void Committed();
  void RollBack();
  // After an error.
  void Fail();

  // Frees what an abandoned transaction holds. Its client is told by the next TakeExpiry.
  void Expire();
  Status TakeExpiry();

 private:
  struct Savepoint {
    std::string name;
    sql::Session session;
    Transaction::Savepoint changes;
    std::shared_ptr<const std::string> temp_schema;
  };

  Status SetCharacteristics(const sql::Command& command);
  Status ControlSavepoint(const sql::Command& command);
  void End();

  Phase phase_ = Phase::kIdle;
  sql::Session session_;
  std::optional<sql::Session> session_at_start_;  // Once the transaction has changed it.
  std::shared_ptr<Transaction> transaction_;
  std::vector<Savepoint> savepoints_;
  std::unique_ptr<DrawnValues> drawn_ = std::make_unique<DrawnValues>();
  std::shared_ptr<const std::string> temp_schema_;
  std::shared_ptr<const std::string> temp_schema_at_start_;  // A rollback undoes a DISCARD.
  bool expired_ = false;
};

}  // namespace colonnade::node
