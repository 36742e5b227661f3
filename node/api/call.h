#pragma once

#include <memory>
#include <optional>

#include "base/async/task.h"
#include "base/runtime/clock.h"
#include "base/runtime/executor.h"
#include "net/http/exchange.h"
#include "node/api/result_stream.h"
#include "node/cluster/node.h"

namespace colonnade::node {

class ChangeStream;

// One statement, load or read of changes, from its HTTP request to its response. Event loop only.
class Call {
 public:
  Call(Clock& clock, Executor& executor, Node& node, net::HttpExchange& exchange,
       catalog::Login login);
  ~Call();

  Task<> RunSql();
  Task<> RunLoad(std::string_view encoded_table);
  Task<> RunChanges(std::string_view encoded_table);

  // Whether it waits for commits, and so is not worth waiting for.
  bool is_following() const { return is_following_; }
  // Stops the work, wherever it is waiting. If that makes it fail, the client is given this reason.
  void Cancel(Error reason);

 private:
  Task<Status> ReadSqlRequest(SqlRequest& request, ResultStyle& style);
  Result<LoadRequest> ReadLoadRequest(std::string_view encoded_table) const;
  void Watch(RequestOptions& options);
  const Error& Explain(const Error& failure) const;

  Clock& clock_;
  Executor& executor_;
  Node& node_;
  net::HttpExchange& exchange_;
  const catalog::Login login_;
  const Instant start_;
  const std::shared_ptr<std::atomic<bool>> cancelled_ = std::make_shared<std::atomic<bool>>(false);
  std::optional<Error> cancellation_;
  std::shared_ptr<ResultStream> rows_;
  ChangeStream* changes_ = nullptr;
  bool is_following_ = false;
  Timer timeout_;
};

}  // namespace colonnade::node
