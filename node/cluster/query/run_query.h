#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>

#include "base/async/task.h"
#include "base/result.h"
#include "base/vector/batch.h"
#include "node/cluster/requests/request_context.h"
#include "sql/row_sink.h"
#include "sql/statement.h"

namespace colonnade::node {

struct QueryRun {
  std::shared_ptr<const sql::Query> query;
  const sql::Statement& statement;  // Lists what the query reads.
  // Its catalog is the one to read. It has the transaction's own changes, whose parts are on their
  // replicas, if its version is not the snapshot's.
  const sql::Session& session;
  Version snapshot_version = 0;
  std::map<std::string, Batch> given;  // System tables whose rows the caller has.
  bool met_damage = false;             // Set by a run that failed, and may succeed if repeated.
};

// Runs a query into the sink, and counts its rows.
Task<Result<uint64_t>> RunQuery(RequestContext& request, QueryRun& run, sql::RowSink& sink);

// The same for a sink that needs order and cannot take rows back. The query is run again when it
// meets a damaged file, and the sink gets one whole answer or an error.
Task<Result<uint64_t>> AnswerQuery(RequestContext& request, QueryRun& run, sql::RowSink& sink);

}  // namespace colonnade::node
