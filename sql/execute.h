#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "base/callback.h"
#include "base/memory_account.h"
#include "base/result.h"
#include "base/runtime/clock.h"
#include "base/runtime/executor.h"
#include "sql/row_sink.h"
#include "sql/session.h"
#include "tablet/table_snapshot.h"

namespace colonnade::sql {

struct Query;
struct Workspace;

// Everything that a running query reaches. It outlives the query.
struct QueryContext {
  Executor& executor;
  const Clock& clock;
  MemoryAccount& memory;
  const Session& session;
  const std::atomic<bool>& cancelled;  // Once set, the query soon ends with kQueryCanceled.
  // An entry for each of the statement's tables_read and system_tables_read.
  std::map<ObjectId, tablet::TableSnapshot> tables;
  std::map<std::string, Batch> system_tables;
  std::map<std::pair<ObjectId, Version>, tablet::TableSnapshot> past_tables;
  std::vector<tablet::TableSnapshot> shares;
  Workspace* workspace = nullptr;  // Without one, nothing spills.
};

// Optimises the query and runs it on the compute pool, never blocking a thread. The calling thread
// may do a small, bounded part of the work, such as all of a short INSERT ... VALUES. `done` gets
// the number of rows; it is called once, on any thread, after the last use of context and sink.
void Execute(std::shared_ptr<const Query> query, const QueryContext& context, RowSink& sink,
             Callback<void(Result<uint64_t>)> done);

}  // namespace colonnade::sql
