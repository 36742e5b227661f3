#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "base/async/task.h"
#include "base/result.h"
#include "base/types/value.h"
#include "node/cluster/request.h"
#include "sql/statement.h"

namespace colonnade::node {

using ParsedStatement = std::shared_ptr<const sql::ast::Statement>;

// Statements to run one after another, until one fails. What it points to outlives the call.
struct Script {
  std::span<const ParsedStatement> statements;  // At least one.
  std::string_view text;                        // That they were parsed from.
  std::span<const Value> parameters;
  // Outside BEGIN, keeps the implicit transaction open for later calls, until Sync. Without it the
  // transaction commits at once, which is faster and lets a conflict be retried.
  bool more_follow = false;
  // For one statement with `more_follow`: once it has called the sink's Begin, other calls may be
  // made while this one waits for room in the sink. statement_timeout does not apply to a read,
  // and its failure leaves the transaction as it is.
  bool suspendable = false;
  sql::ByteSource* input = nullptr;  // For COPY FROM STDIN.
  // What the client was told that the statement returns. A write must fail before it commits.
  const std::vector<sql::ResultColumn>* promised = nullptr;
  // Set it, from any thread, to stop the call. A timeout sets it too, so use one for each call.
  std::shared_ptr<std::atomic<bool>> cancelled = std::make_shared<std::atomic<bool>>(false);
};

// For a statement that comes after one that failed.
inline Error InFailedTransaction() {
  return Error(sqlstate::kInFailedTransaction,
               "current transaction is aborted, commands ignored until end of transaction block");
}

// A session and its open transaction, over many statements. Dropping it rolls back. Event loop
// only, and one call at a time. It outlives its calls, and its node outlives it.
class Connection {
 public:
  enum class State : uint8_t {
    kIdle,     // Also in an implicit transaction.
    kInBlock,  // After BEGIN.
    kFailed,   // In a block that can only be rolled back.
  };

  virtual ~Connection() = default;

  // Binds the statement without carrying it out. See sql::BindWithoutValues. An error fails the
  // transaction.
  virtual Task<Result<sql::Statement>> Describe(const sql::ast::Statement& parsed,
                                                std::vector<Type> given) = 0;
  // Every statement answers into the sink: the last one's outcome is returned, and each earlier
  // one's goes to ResultSink::Complete. An error fails the transaction.
  virtual Task<Result<Response>> Execute(Script script, ResultSink& sink) = 0;
  // Commits an implicit transaction, if one is open.
  virtual Task<Status> Sync() = 0;
  // After an error of the caller's own: rolls back an implicit transaction, or fails a block.
  virtual void Fail() = 0;
  // A transaction that is idle for too long is rolled back, and the next call fails with 25P03.
  // This says that the client is still there, as when it fetches from a suspended statement.
  virtual void NoteActivity() = 0;

  virtual State state() const = 0;
  // With the settings as they stand. Any call may change them.
  virtual const sql::Session& session() const = 0;
};

}  // namespace colonnade::node
