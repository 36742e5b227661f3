#pragma once

#include <list>
#include <string>
#include <string_view>
#include <vector>

#include "base/async/signal.h"
#include "base/async/task.h"
#include "net/http/server.h"
#include "node/cluster/node.h"

namespace colonnade::node {

class Call;

// A node's HTTP routes. Event loop only.
class Api final : public net::HttpHandler {
 public:
  // `own_names` are the host names under which clients may address the node.
  Api(Clock& clock, Executor& executor, Node& node, std::vector<std::string> own_names);

  Task<> Handle(net::HttpExchange& exchange) override;
  void Refuse(net::HttpExchange& exchange, int status, const Error& error) override;

  // Turns new work away with a 503, lets what is running go on for `grace`, and then cancels it.
  Task<> Drain(Duration grace);

 private:
  struct Route;
  static const Route kRoutes[];

  Task<> Sql(net::HttpExchange& exchange);
  Task<> Load(net::HttpExchange& exchange);
  Task<> ReportStatus(net::HttpExchange& exchange);
  Task<> ReportHealth(net::HttpExchange& exchange);
  Task<> ReportReadiness(net::HttpExchange& exchange);
  Task<> Track(Call& call, Task<> work);
  Task<> WaitForCalls(Duration patience);

  Clock& clock_;
  Executor& executor_;
  Node& node_;
  const std::vector<std::string> own_names_;
  const Instant started_;
  bool draining_ = false;
  std::list<Call*> calls_;
  Signal call_ended_;
};

}  // namespace colonnade::node
