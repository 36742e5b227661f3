#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/async/task.h"
#include "base/result.h"
#include "base/runtime/clock.h"
#include "base/runtime/executor.h"
#include "net/http/exchange.h"
#include "node/api/row_encoder.h"
#include "node/cluster/feed/feed.h"

namespace colonnade::node {

// Appends a JSON line for each change.
void EncodeChanges(const FeedBatch& batch, ResultStyle style, std::string& out);

// Carries a feed to its client, no faster than that reads. Event loop only.
class ChangeStream final : public FeedSink {
 public:
  ChangeStream(Clock& clock, Executor& executor, net::HttpExchange& exchange, ResultStyle style);

  void Begin() override;
  Task<Status> Consume(FeedBatch batch) override;

  // Makes Consume fail with this error, even if it is waiting for a client that does not read.
  void Interrupt(Error reason);
  // Ends the response, once the feed has ended so.
  void Finish(const Status& outcome);

 private:
  struct Window;

  void ProbeClient();

  Clock& clock_;
  Executor& executor_;
  net::HttpExchange& exchange_;
  const ResultStyle style_;
  const std::shared_ptr<Window> window_;  // The connection may hold it for longer.
  std::optional<Error> interruption_;
  bool has_begun_ = false;
  Timer probe_;
};

}  // namespace colonnade::node
