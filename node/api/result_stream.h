#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/async/waiting_jobs.h"
#include "base/runtime/executor.h"
#include "net/http/exchange.h"
#include "node/api/responses.h"
#include "node/api/row_encoder.h"
#include "node/cluster/request.h"
#include "sql/load/parquet/file_writer.h"

namespace colonnade::node {

// Carries a result from the compute threads, which encode it, to its client. The first part is
// held back, so that a small result has a length and an early error has a status of its own.
class ResultStream final : public ResultSink, public std::enable_shared_from_this<ResultStream> {
 public:
  static constexpr size_t kHeldBackBytes = size_t{512} << 10;
  static constexpr size_t kFullBytes = size_t{1} << 20;

  ResultStream(Executor& executor, net::HttpExchange& exchange, ResultStyle style)
      : executor_(executor), exchange_(&exchange), style_(style) {}

  void Begin(const std::vector<sql::ResultColumn>& columns, const sql::Session& session) override;
  Status Consume(Batch batch, uint64_t order) override;
  bool IsFull() const override;
  void WhenNotFull(Job resume) override;

  // The rest is for the event loop.

  // Makes the producer stop with this error, even if it is waiting for a client that does not read.
  void Interrupt(Error reason);
  // One of these ends the response, once the producer is done. `summary` follows the rows in JSON.
  void Finish(const JsonObject& summary);
  void Fail(const Error& error, std::string_view sql);

 private:
  bool IsFullLocked() const { return unsent_bytes_ >= kFullBytes && !interruption_; }
  void ResumeIfRoom(std::unique_lock<std::mutex> lock);
  std::vector<Buffer> TakeEncoded();
  void SendEncoded();

  Executor& executor_;
  net::HttpExchange* exchange_;  // Null once the response has ended.
  const ResultStyle style_;
  bool streaming_ = false;

  std::optional<RowEncoder> encoder_;                // Absent for a statement that returns no rows.
  std::optional<sql::parquet::FileWriter> parquet_;  // It writes the rows, if that is the format.
  std::string scratch_;                              // For Consume, whose calls do not overlap.

  mutable std::mutex mutex_;  // Guards the rest.
  std::vector<Buffer> encoded_;
  size_t total_bytes_ = 0;
  size_t unsent_bytes_ = 0;
  bool send_posted_ = false;
  std::optional<Error> interruption_;
  WaitingJobs waiting_;
};

}  // namespace colonnade::node
