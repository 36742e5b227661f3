#pragma once

#include <cstdint>
#include <memory>

#include "base/async/task.h"
#include "base/result.h"
#include "node/cluster/query/run_query.h"
#include "node/cluster/request_context.h"
#include "node/cluster/transactions/seen_rows.h"
#include "node/cluster/transactions/transaction.h"
#include "sql/row_sink.h"
#include "sql/statement.h"

namespace colonnade::node {

struct WriteJob {
  RequestContext& request;
  Transaction& transaction;
  sql::Write write;                    // Its table is known.
  sql::RowSink* returning = nullptr;   // For the columns that follow. It is never full.
  SeenRows* changed = nullptr;         // By the statement so far. An UPDATE or DELETE needs it.
  QueryRun* conflict_query = nullptr;  // Of ON CONFLICT DO UPDATE.
  // With one arbiter and no query: a row replaces the one with its key, and the last such row wins.
  bool replaces = false;
  bool is_serializable = false;
  // The transaction is this one statement, on a snapshot that may lack acknowledged writes.
  bool on_old_catalog = false;
  bool is_load = false;
};

// Carries out a write with the rows that it is given, which are as sql::Write says, and keeps the
// table's keys unique. Its memory does not grow with the rows, but for a bit for each old one.
class RowWriter : public sql::RowSink {
 public:
  static Result<std::unique_ptr<RowWriter>> Make(WriteJob job);

  // Must be awaited once the producer has ended, with how it ended. Counts the rows affected.
  virtual Task<Result<uint64_t>> Close(Status produced) = 0;
};

}  // namespace colonnade::node
