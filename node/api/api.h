#pragma once

#include <list>
#include <string>
#include <string_view>
#include <vector>

#include "base/async/signal.h"
#include "base/async/task.h"
#include "net/http/server.h"
#include "node/cluster/access/authenticator.h"
#include "node/cluster/node.h"

namespace colonnade::node {

class Call;

// A node's HTTP routes. Event loop only.
class Api final : public net::HttpHandler {
 public:
  // `own_names` are the host names under which clients may address the node.
  Api(Clock& clock, Executor& executor, Node& node, Authenticator& authenticator,
      std::vector<std::string> own_names);

  Task<> Handle(net::HttpExchange& exchange) override;
  void Refuse(net::HttpExchange& exchange, int status, const Error& error) override;

  // Turns new work away with a 503, lets what is running go on for `grace`, and then cancels it.
  Task<> Drain(Duration grace);

 private:
  struct Route;
  static const Route kRoutes[];

  Task<Result<catalog::Login>> Admit(net::HttpExchange& exchange, const Route& route);
  void RefuseUnknownPath(net::HttpExchange& exchange);

  Task<> Sql(net::HttpExchange& exchange, const catalog::Login& login);
  Task<> Load(net::HttpExchange& exchange, const catalog::Login& login);
  Task<> Changes(net::HttpExchange& exchange, const catalog::Login& login);
  Task<> ReportStatus(net::HttpExchange& exchange, const catalog::Login&);
  Task<> ReportHealth(net::HttpExchange& exchange, const catalog::Login&);
  Task<> ReportReadiness(net::HttpExchange& exchange, const catalog::Login&);
  Task<> ReportMetrics(net::HttpExchange& exchange, const catalog::Login&);
  Task<> Describe(net::HttpExchange& exchange, const catalog::Login&);
  Task<> Console(net::HttpExchange& exchange, const catalog::Login&);
  Task<> Track(Call& call, Task<> work);
  Task<> WaitForCalls(Duration patience);

  Clock& clock_;
  Executor& executor_;
  Node& node_;
  Authenticator& authenticator_;
  const std::vector<std::string> own_names_;
  const Instant started_;
  bool draining_ = false;
  std::list<Call*> calls_;
  Signal call_ended_;
};

}  // namespace colonnade::node
