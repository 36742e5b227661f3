#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/ids.h"
#include "base/runtime/clock.h"
#include "base/types/value.h"
#include "catalog/access.h"
#include "sql/load/load.h"
#include "sql/result_column.h"
#include "sql/row_sink.h"
#include "sql/session.h"

namespace colonnade::node {

struct RequestOptions {
  std::string database = "main";
  std::string label;                // Empty for none.
  std::optional<Duration> timeout;  // Absent for no limit on the work, and the usual on each wait.
  bool stale = false;
  Duration max_staleness = 300s;
  Version min_version = 0;
  // Set it, from any thread, to stop the request, as when its client has gone.
  std::shared_ptr<std::atomic<bool>> cancelled = std::make_shared<std::atomic<bool>>(false);
  catalog::Login login;
  // Names a transaction that spans several requests to this node, by the same user. The one that
  // begins it makes the name up, so that nobody can guess it.
  std::string transaction;
  bool begins_transaction = false;
};

struct SqlRequest {
  std::string sql;
  std::vector<Value> parameters;
  RequestOptions options;
};

struct LoadRequest {
  std::string table;  // A name as SQL would write it.
  sql::LoadOptions file;
  RequestOptions options;
  bool upsert = false;  // A row replaces the one that has its primary key.
};

struct Response {
  uint64_t row_count = 0;  // Returned, changed or loaded.
  uint64_t rows_rejected = 0;
  Version version = 0;
  bool duplicate = false;  // The label had committed before, and this is that outcome.
  std::vector<std::string> warnings;
  std::string create_table;  // The statement that a load inferred from its file, if any.
  std::string first_rows;    // Of a dry run of a load, as a JSON array of objects.
  std::string tag;           // As in sql::Statement.
  // What PostgreSQL reports as a WARNING, such as a COMMIT outside a transaction.
  std::optional<Error> caution;
  bool in_transaction = false;  // The one that RequestOptions names is still open.
};

// Receives what a client's statements give.
class ResultSink : public sql::RowSink {
 public:
  // Called on the event loop before any row, if the statement returns rows. It is called again if
  // the statement is retried, which happens only while no row has been consumed.
  virtual void Begin(const std::vector<sql::ResultColumn>& columns,
                     const sql::Session& session) = 0;
  // On the event loop, after each statement but the last of a Connection's script.
  virtual void Complete(const Response&) {}
  bool needs_order() const final { return true; }
};

}  // namespace colonnade::node
