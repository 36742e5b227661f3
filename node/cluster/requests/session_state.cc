#include "node/cluster/requests/session_state.h"

#include <algorithm>
#include <utility>

#include "sql/binder/session_settings.h"

namespace colonnade::node {
namespace {

using Kind = sql::Command::Kind;

constexpr size_t kMostSavepoints = 10'000;

}  // namespace

void SessionState::Start(int64_t now_micros, bool as_block) {
  phase_ = as_block ? Phase::kBlock : Phase::kImplicit;
  temp_schema_at_start_ = temp_schema_;
  session_.transaction_start_micros = now_micros;
  session_.isolation = session_.default_isolation;
  session_.read_only = session_.default_read_only;
}

void SessionState::ChangeSession(sql::Session changed) {
  if (!session_at_start_) session_at_start_ = std::move(session_);
  session_ = std::move(changed);
  session_.catalog = nullptr;
  session_.sleep_micros = nullptr;
}

Status SessionState::Control(const sql::Command& command, Response& response) {
  if (command.kind == Kind::kSetTransaction) return SetCharacteristics(command);
  if (command.kind != Kind::kBegin) return ControlSavepoint(command);
  if (in_block()) {
    response.caution =
        Error(sqlstate::kActiveTransaction, "there is already a transaction in progress");
  }
  phase_ = Phase::kBlock;
  return SetCharacteristics(command);
}

Status SessionState::SetCharacteristics(const sql::Command& command) {
  const bool too_late = transaction_ != nullptr || !savepoints_.empty();
  if (command.isolation && *command.isolation != session_.isolation && too_late) {
    return Error(sqlstate::kActiveTransaction,
                 "SET TRANSACTION ISOLATION LEVEL must be called before any query");
  }
  if (command.read_only == false && session_.read_only && too_late) {
    return Error(sqlstate::kActiveTransaction,
                 "transaction read-write mode must be set before any query");
  }
  session_.isolation = command.isolation.value_or(session_.isolation);
  session_.read_only = command.read_only.value_or(session_.read_only);
  return Ok();
}

Status SessionState::ControlSavepoint(const sql::Command& command) {
  if (!in_block()) {
    return Error(sqlstate::kNoActiveTransaction, "{} can only be used in transaction blocks",
                 command.kind == Kind::kSavepoint ? "SAVEPOINT"
                 : command.kind == Kind::kRelease ? "RELEASE SAVEPOINT"
                                                  : "ROLLBACK TO SAVEPOINT");
  }
  if (command.kind == Kind::kSavepoint) {
    if (savepoints_.size() == kMostSavepoints) {
      return Error(sqlstate::kLimitExceeded, "a transaction may have at most {} savepoints",
                   kMostSavepoints)
          .WithHint("release those that are no longer needed");
    }
    savepoints_.push_back({command.name, session_,
                           transaction_ ? transaction_->Save() : Transaction::Savepoint(),
                           temp_schema_});
    return Ok();
  }
  const auto found =
      std::ranges::find(savepoints_.rbegin(), savepoints_.rend(), command.name, &Savepoint::name);
  if (found == savepoints_.rend())
    return Error(sqlstate::kInvalidSavepoint, "savepoint \"{}\" does not exist", command.name);
  if (command.kind == Kind::kRelease) {
    savepoints_.erase(found.base() - 1, savepoints_.end());
    return Ok();
  }
  savepoints_.erase(found.base(), savepoints_.end());
  session_ = savepoints_.back().session;
  temp_schema_ = savepoints_.back().temp_schema;
  if (transaction_) transaction_->RollBackTo(savepoints_.back().changes);
  phase_ = Phase::kBlock;
  return Ok();
}

void SessionState::Committed() {
  if (session_at_start_) sql::EndLocalSettings(session_);
  End();
}

void SessionState::RollBack() {
  if (session_at_start_) session_ = std::move(*session_at_start_);
  if (temp_schema_at_start_) temp_schema_ = temp_schema_at_start_;
  End();
}

void SessionState::End() {
  phase_ = Phase::kIdle;
  session_at_start_.reset();
  temp_schema_at_start_.reset();
  transaction_ = nullptr;
  savepoints_.clear();
}

void SessionState::Fail() {
  if (!in_block()) return RollBack();
  phase_ = Phase::kFailed;
  if (savepoints_.empty()) transaction_ = nullptr;
}

void SessionState::Expire() {
  savepoints_.clear();
  Fail();
  expired_ = true;
}

Status SessionState::TakeExpiry() {
  if (!std::exchange(expired_, false)) return Ok();
  return Error(sqlstate::kIdleInTransactionTimeout,
               "the transaction was rolled back because it was idle for too long")
      .WithHint("see the setting idle_transaction_timeout");
}

}  // namespace colonnade::node
