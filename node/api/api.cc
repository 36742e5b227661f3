#include "node/api/api.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "node/api/call.h"
#include "node/api/credentials.h"
#include "node/api/openapi.h"
#include "node/api/process_metrics.h"
#include "node/api/responses.h"
#include "node/api/same_site.h"
#include "node/cluster/measurements.h"
#include "node/console/console.h"
#include "node/release.h"

namespace colonnade::node {
namespace {

constexpr std::string_view kLoadPath = "/v1/load/";
constexpr std::string_view kChangesPath = "/v1/changes/";
// For cancelled calls to notice, and to tell their clients.
constexpr Duration kCancelPatience = 1s;
constexpr Duration kLoginsPatience = 500ms;

Error Stopping() { return Error(sqlstate::kAdminShutdown, "this node is stopping"); }

template <typename Id>
std::string IdJson(Id id) {
  return id == Id{} ? "null" : fmt::format("\"{:016x}\"", Raw(id));
}

}  // namespace

struct Api::Route : RouteDescription {
  Task<> (Api::*handler)(net::HttpExchange&, const catalog::Login&);
  bool while_draining = false;
};

// PUT, because that is what `curl -T FILE` sends.
// clang-format off
const Api::Route Api::kRoutes[] = {
    {{"/v1/sql", "POST", "", true, "Runs statements.", "Rows", "Sql", DescribeSqlOptions},
     &Api::Sql},
    {{"/v1/load/{table}", "POST", "PUT", true, "Loads a file, whole or not at all.", "Loaded",
      "File", DescribeLoadOptions},
     &Api::Load},
    {{"/v1/changes/{table}", "GET", "", true, "A table's changes, in commit order.", "Changes", "",
      DescribeChangeOptions},
     &Api::Changes},
    {{"/v1/status", "GET", "HEAD", true, "This node's view of the cluster.", "Status"},
     &Api::ReportStatus, true},
    {{"/health", "GET", "HEAD", false, "Succeeds while the process lives.", "Object"},
     &Api::ReportHealth, true},
    {{"/ready", "GET", "HEAD", false, "Succeeds while it can serve reads and writes.", "Object"},
     &Api::ReportReadiness},
    {{"/metrics", "GET", "HEAD", true, "Measurements, for Prometheus.", "Text"},
     &Api::ReportMetrics, true},
    {{"/openapi.json", "GET", "HEAD", false, "This description.", "Object"},
     &Api::Describe, true},
    {{"/", "GET", "HEAD", false, "The console.", "Asset"}, &Api::Console},
    {{"/console.js", "GET", "HEAD", false, "The console's script.", "Asset"}, &Api::Console},
    {{"/console.css", "GET", "HEAD", false, "The console's styles.", "Asset"}, &Api::Console},
};
// clang-format on

Api::Api(Clock& clock, Executor& executor, Node& node, Authenticator& authenticator,
         std::vector<std::string> own_names)
    : clock_(clock),
      executor_(executor),
      node_(node),
      authenticator_(authenticator),
      own_names_(std::move(own_names)),
      started_(clock.Now()),
      call_ended_(executor, clock) {}

Task<> Api::Handle(net::HttpExchange& exchange) {
  const net::HttpRequest& request = exchange.request();
  if (const Status allowed = CheckOrigin(request); !allowed.ok())
    co_return RespondError(exchange, allowed.error());
  const Route* route = std::ranges::find_if(
      kRoutes, [&](const Route& candidate) { return candidate.Matches(request.path()); });
  if (route == std::end(kRoutes)) co_return RefuseUnknownPath(exchange);
  if (request.method != route->method && request.method != route->other_method) {
    const Error error(sqlstate::kProtocolViolation, "{} takes {}, not {}", request.path(),
                      route->method, request.method);
    std::string allowed(route->method);
    if (!route->other_method.empty()) allowed.append(", ").append(route->other_method);
    co_return RespondError(exchange, error, "", {.status = 405, .headers = {{"Allow", allowed}}});
  }
  const Result<catalog::Login> login = co_await Admit(exchange, *route);
  if (!login.ok()) co_return RespondError(exchange, login.error());
  if (draining_ && !route->while_draining) co_return Refuse(exchange, 503, Stopping());
  co_await (this->*route->handler)(exchange, *login);
}

// A page that has pointed its own name at this node knows no password, so the Host matters only to
// a node that asks for none.
Task<Result<catalog::Login>> Api::Admit(net::HttpExchange& exchange, const Route& route) {
  Caller caller{.login = {.user = catalog::kPublic}};
  if (route.needs_login) {
    if (exchange.stream().needs_tls()) {
      co_return Error(sqlstate::kInsufficientPrivilege, "this node requires TLS")
          .WithHint("Use https, on the same port.");
    }
    caller = CO_TRY(co_await Identify(exchange, authenticator_));
  }
  if (!caller.proven && !authenticator_.needs_passwords())
    CO_TRY(CheckHost(exchange.request(), own_names_));
  co_return caller.login;
}

void Api::RefuseUnknownPath(net::HttpExchange& exchange) {
  std::vector<std::string> routes;
  for (const Route& route : kRoutes)
    routes.push_back(fmt::format("{} {}", route.method, route.path));
  const Error unknown(sqlstate::kUndefinedObject, "there is no route {}",
                      exchange.request().path());
  RespondError(exchange,
               unknown.WithHint(fmt::format("The routes are {}.", fmt::join(routes, ", "))), "",
               {.status = 404});
}

void Api::Refuse(net::HttpExchange& exchange, int status, const Error& error) {
  RespondError(exchange, error, "", {.status = status, .close = true});
}

Task<> Api::Sql(net::HttpExchange& exchange, const catalog::Login& login) {
  Call call(clock_, executor_, node_, exchange, login);
  co_await Track(call, call.RunSql());
}

Task<> Api::Load(net::HttpExchange& exchange, const catalog::Login& login) {
  Call call(clock_, executor_, node_, exchange, login);
  co_await Track(call, call.RunLoad(exchange.request().path().substr(kLoadPath.size())));
}

Task<> Api::Changes(net::HttpExchange& exchange, const catalog::Login& login) {
  Call call(clock_, executor_, node_, exchange, login);
  co_await Track(call, call.RunChanges(exchange.request().path().substr(kChangesPath.size())));
}

Task<> Api::Track(Call& call, Task<> work) {
  const auto place = calls_.insert(calls_.end(), &call);
  co_await work;
  calls_.erase(place);
  call_ended_.NotifyAll();
}

Task<> Api::ReportStatus(net::HttpExchange& exchange, const catalog::Login&) {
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
      .Number("feature_level", node_.catalog()->feature_level)
      .Number("uptime_s", (clock_.Now() - started_) / 1s)
      .Number("threads", executor_.compute_threads())
      .Number("running_requests", calls_.size());
  co_return RespondJson(exchange, json);
}

Task<> Api::ReportHealth(net::HttpExchange& exchange, const catalog::Login&) {
  co_return RespondJson(exchange, JsonObject().Boolean("alive", true));
}

Task<> Api::ReportReadiness(net::HttpExchange& exchange, const catalog::Login&) {
  Status ready = co_await node_.CheckReady();
  if (ready.ok()) ready = co_await authenticator_.WaitForLogins(kLoginsPatience);
  if (!ready.ok()) co_return RespondError(exchange, ready.error(), "", {.status = 503});
  RespondJson(exchange, JsonObject().Boolean("ready", true));
}

Task<> Api::ReportMetrics(net::HttpExchange& exchange, const catalog::Login&) {
  metrics::Page page;
  page.AddRegistered();
  page.Gauge("release_info", "The release, as a label.", 1,
             fmt::format("release=\"{}\"", kRelease));
  page.Gauge("uptime_seconds", "Time since the node started.", (clock_.Now() - started_) / 1.0s);
  page.Gauge("http_running_requests", "Statements and loads under way.", calls_.size());
  MeasureProcess(page);
  co_await Measure(node_.services(), page);
  exchange.Respond({.content_type = "text/plain; version=0.0.4; charset=utf-8"},
                   std::array{Buffer::Copy(page.ToString())});
}

Task<> Api::Describe(net::HttpExchange& exchange, const catalog::Login&) {
  std::vector<const RouteDescription*> routes;
  for (const Route& route : kRoutes) routes.push_back(&route);
  co_return exchange.Respond({.content_type = kJsonType},
                             std::array{Buffer::Copy(DescribeApi(routes) + "\n")});
}

Task<> Api::Console(net::HttpExchange& exchange, const catalog::Login&) {
  co_return ServeConsole(exchange);
}

Task<> Api::WaitForCalls(Duration patience) {
  const Instant deadline = clock_.Now() + patience;
  while (!calls_.empty() && co_await call_ended_.Wait(deadline)) {
  }
}

Task<> Api::Drain(Duration grace) {
  draining_ = true;
  for (Call* call : calls_) {
    if (call->is_following()) call->Cancel(Stopping());
  }
  co_await WaitForCalls(grace);
  for (Call* call : calls_) call->Cancel(Stopping());
  co_await WaitForCalls(kCancelPatience);
}

}  // namespace colonnade::node
