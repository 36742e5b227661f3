#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "base/async/task.h"
#include "base/result.h"
#include "base/vector/batch.h"
#include "node/cluster/request_context.h"
#include "sql/execute.h"
#include "sql/row_sink.h"
#include "sql/statement.h"

namespace colonnade::node {

class Transaction;

struct QueryRun {
  // Lets the nodes that make the rows add them to a table themselves.
  struct Append {
    Transaction& transaction;
    ObjectId table{};
    uint64_t rows = 0;  // That were added so, and did not go to the sink.
  };

  std::shared_ptr<const sql::Query> query;
  const sql::Statement& statement;  // Lists what the query reads.
  // Its catalog is the one to read. It has the transaction's own changes, whose parts are on their
  // replicas, if its version is not the snapshot's.
  const sql::Session& session;
  Version snapshot_version = 0;
  std::map<std::string, Batch> given;  // System tables whose rows the caller has.
  bool may_repeat = false;             // Set by a run that failed, and may succeed if repeated.
  std::set<NodeId> suspects;           // That failed in such a run.
  std::set<NodeId> of_other_releases;
  std::optional<Append> append;
};

// On this node's compute pool, with the tables of the context.
Task<Result<uint64_t>> ExecuteHere(std::shared_ptr<const sql::Query> query,
                                   const sql::QueryContext& context, sql::RowSink& sink);

// Runs a query into the sink, and counts its rows.
Task<Result<uint64_t>> RunQuery(RequestContext& request, QueryRun& run, sql::RowSink& sink);

// The same for a sink that needs order and cannot take rows back. The query is run again when it
// loses a node or meets a damaged file, and the sink gets one whole answer or an error.
Task<Result<uint64_t>> AnswerQuery(RequestContext& request, QueryRun& run, sql::RowSink& sink);

}  // namespace colonnade::node
