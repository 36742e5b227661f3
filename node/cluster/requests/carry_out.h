#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/async/task.h"
#include "base/result.h"
#include "node/cluster/request_context.h"
#include "node/cluster/requests/held_answers.h"
#include "node/cluster/tables/drawn_values.h"
#include "node/cluster/transactions/transaction.h"
#include "sql/statement.h"

namespace colonnade::node {

struct StatementRun {
  RequestContext& request;
  Transaction& transaction;
  sql::Session& session;  // The statement's own copy.
  const sql::Statement& statement;
  HeldAnswers* answers = nullptr;                        // Null if nobody wants its rows.
  HeldAnswers::Hold hold = HeldAnswers::Hold::kNothing;  // For those of a plain read.
  sql::ByteSource* input = nullptr;
  bool on_old_catalog = false;  // As in WriteJob.
  std::vector<std::string>& warnings;
  DrawnValues& drawn;
};

// Whether it changes or locks anything, commands aside.
bool Writes(const sql::Statement& statement);

// Carries out a bound statement other than transaction control. Counts the rows that it returned
// or changed. A plain read does not use the transaction once `answers` has had its Begin.
Task<Result<uint64_t>> CarryOut(StatementRun run);

}  // namespace colonnade::node
