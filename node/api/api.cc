#include "node/api/api.h"

#include <utility>

#include "node/api/call.h"
#include "node/api/responses.h"
#include "node/api/same_site.h"
#include "node/release.h"

namespace colonnade::node {
namespace {

constexpr std::string_view kLoadPath = "/v1/load/";
// For cancelled calls to notice, and to tell their clients.
constexpr Duration kCancelPatience = 1s;

Error Stopping() { return Error(sqlstate::kAdminShutdown, "this node is stopping"); }

template <typename Id>
std::string IdJson(Id id) {
  return id == Id{} ? "null" : fmt::format("\"{:016x}\"", Raw(id));
}

}  // namespace

struct Api::Route {
  bool Matches(std::string_view target) const {
    return path.ends_with('/') ? target.starts_with(path) && target != path : target == path;
  }

  std::string_view path;  // One that ends in a slash is followed by a name.
  std::string_view method;
  std::string_view other_method;
  Task<> (Api::*handler)(net::HttpExchange&);
  bool while_draining = false;
};

// PUT, because that is what `curl -T FILE` sends.
const Api::Route Api::kRoutes[] = {
    {"/v1/sql", "POST", "POST", &Api::Sql},
    {kLoadPath, "POST", "PUT", &Api::Load},
    {"/v1/status", "GET", "HEAD", &Api::ReportStatus, true},
    {"/health", "GET", "HEAD", &Api::ReportHealth, true},
    {"/ready", "GET", "HEAD", &Api::ReportReadiness},
};

Api::Api(Clock& clock, Executor& executor, Node& node, std::vector<std::string> own_names)
    : clock_(clock),
      executor_(executor),
      node_(node),
      own_names_(std::move(own_names)),
      started_(clock.Now()),
      call_ended_(executor, clock) {}

Task<> Api::Handle(net::HttpExchange& exchange) {
  const net::HttpRequest& request = exchange.request();
  if (const Status allowed = CheckSameSite(request, own_names_); !allowed.ok()) {
    co_return RespondError(exchange, allowed.error());
  }
  for (const Route& route : kRoutes) {
    if (!route.Matches(request.path())) continue;
    if (request.method != route.method && request.method != route.other_method) {
      const Error error(sqlstate::kProtocolViolation, "{} takes {}, not {}", request.path(),
                        route.method, request.method);
      co_return RespondError(exchange, error, "",
                             {.status = 405, .headers = {{"Allow", std::string(route.method)}}});
    }
    if (draining_ && !route.while_draining) co_return Refuse(exchange, 503, Stopping());
    co_return co_await (this->*route.handler)(exchange);
  }
  const Error unknown(sqlstate::kUndefinedObject, "there is no route {}", request.path());
  RespondError(exchange,
               unknown.WithHint("The routes are POST /v1/sql, POST /v1/load/TABLE, GET /v1/status, "
                                "GET /health and GET /ready."),
               "", {.status = 404});
}

void Api::Refuse(net::HttpExchange& exchange, int status, const Error& error) {
  RespondError(exchange, error, "", {.status = status, .close = true});
}

Task<> Api::Sql(net::HttpExchange& exchange) {
  Call call(clock_, executor_, node_, exchange);
  co_await Track(call, call.RunSql());
}

Task<> Api::Load(net::HttpExchange& exchange) {
  Call call(clock_, executor_, node_, exchange);
  co_await Track(call, call.RunLoad(exchange.request().path().substr(kLoadPath.size())));
}

Task<> Api::Track(Call& call, Task<> work) {
  const auto place = calls_.insert(calls_.end(), &call);
  co_await work;
  calls_.erase(place);
  call_ended_.NotifyAll();
}

Task<> Api::ReportStatus(net::HttpExchange& exchange) {
  const NodeStatus status = node_.status();
  JsonObject json;
  json.String("node", status.address)
      .Raw("node_id", IdJson(status.id))
      .String("role", NameOf(status.role));
  status.leader_address.empty() ? json.Raw("leader", "null")
                                : json.String("leader", status.leader_address);
  json.Raw("leader_id", IdJson(status.leader))
      .Number("term", status.term)
      .Number("version", status.version)
      .Raw("cluster_id", IdJson(status.cluster))
      .String("release", kRelease)
      .Number("uptime_s", (clock_.Now() - started_) / 1s)
      .Number("threads", executor_.compute_threads())
      .Number("running_requests", calls_.size());
  co_return RespondJson(exchange, json);
}

Task<> Api::ReportHealth(net::HttpExchange& exchange) {
  co_return RespondJson(exchange, JsonObject().Boolean("alive", true));
}

Task<> Api::ReportReadiness(net::HttpExchange& exchange) {
  const Status ready = co_await node_.CheckReady();
  if (!ready.ok()) co_return RespondError(exchange, ready.error(), "", {.status = 503});
  RespondJson(exchange, JsonObject().Boolean("ready", true));
}

Task<> Api::WaitForCalls(Duration patience) {
  const Instant deadline = clock_.Now() + patience;
  while (!calls_.empty() && co_await call_ended_.Wait(deadline)) {
  }
}

Task<> Api::Drain(Duration grace) {
  draining_ = true;
  co_await WaitForCalls(grace);
  for (Call* call : calls_) call->Cancel(Stopping());
  co_await WaitForCalls(kCancelPatience);
}

}  // namespace colonnade::node
