#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/ids.h"
#include "base/runtime/clock.h"
#include "base/types/value.h"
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
};

// Receives the rows of a request's last statement.
class ResultSink : public sql::RowSink {
 public:
  // Called on the event loop before any row, if the statement returns rows. It is called again if
  // the request is retried, which happens only while no row has been consumed.
  virtual void Begin(const std::vector<sql::ResultColumn>& columns,
                     const sql::Session& session) = 0;
  bool needs_order() const final { return true; }
};

struct Response {
  uint64_t row_count = 0;  // Returned, changed or loaded.
  uint64_t rows_rejected = 0;
  Version version = 0;
  bool duplicate = false;  // The label had committed before, and this is that outcome.
  std::vector<std::string> warnings;
  std::string create_table;  // The statement that a load inferred from its file, if any.
  std::string first_rows;    // Of a dry run of a load, as a JSON array of objects.
};

}  // namespace colonnade::node
