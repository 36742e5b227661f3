#include "node/postgres/server.h"

#include <random>
#include <string>
#include <utility>

#include "catalog/privileges.h"
#include "net/postgres/backend.h"
#include "node/postgres/handshake.h"
#include "node/postgres/session.h"
#include "sql/binder/session_settings.h"

namespace colonnade::node::postgres {
namespace {

namespace wire = net::postgres;

constexpr Duration kLoginPatience = 60s;
constexpr Duration kCancelPatience = 1s;

constexpr std::string_view kIdleTimeout = "24h";  // Unless the client asks otherwise.

Error Cancelled() { return {sqlstate::kQueryCanceled, "canceling statement due to user request"}; }

Error Terminated() {
  return {sqlstate::kAdminShutdown, "terminating connection due to administrator command"};
}

}  // namespace

// A client's entry in the list, for as long as this lives.
class Server::Seat {
 public:
  Seat(Server& server, Backend shown) : server_(server) {
    // Random, so that an id means nothing on another node and a secret cannot be guessed.
    std::random_device entropy;
    const std::lock_guard lock(server_.mutex_);
    do {
      shown.pid = static_cast<int32_t>(entropy() >> 1);
    } while (shown.pid == 0 || server_.clients_.contains(shown.pid));
    client_ = &(server_.clients_[shown.pid] = {shown, entropy()});
  }
  Seat(const Seat&) = delete;
  Seat& operator=(const Seat&) = delete;
  ~Seat() {
    const std::lock_guard lock(server_.mutex_);
    server_.clients_.erase(key().pid);
  }

  wire::BackendKey key() const { return {client_->shown.pid, client_->secret}; }
  void Attach(Session& session) { client_->session = &session; }
  void Show(std::string_view state, const sql::Session& settings) {
    const auto application = settings.other_settings.find("application_name");
    const std::lock_guard lock(server_.mutex_);
    client_->shown.state = state;
    client_->shown.application =
        application == settings.other_settings.end() ? "" : application->second;
  }

 private:
  Server& server_;
  Client* client_;
};

Task<> Server::Serve(net::Stream& stream) {
  wire::Channel channel(stream);
  const Status ended = co_await Converse(channel);
  client_left_.NotifyAll();
  if (!ended.ok() && !stream.input_ended())
    wire::AppendReport(wire::Severity::kFatal, ended.error(), "", channel.out());
  channel.Flush();
  stream.InterruptReads(std::nullopt);
  co_await stream.CloseGently();
}

Task<Status> Server::Converse(wire::Channel& channel) {
  net::Stream& stream = channel.stream();
  Timer login_limit(clock_, clock_.Now() + kLoginPatience, [&stream] {
    stream.InterruptReads(
        Error(sqlstate::kQueryCanceled, "canceling authentication due to timeout"));
  });
  const wire::Startup startup = CO_TRY(co_await Negotiate(channel));
  if (startup.kind == wire::Startup::Kind::kCancel) {
    const auto client = clients_.find(startup.key.pid);
    if (client != clients_.end() && client->second.secret == startup.key.secret &&
        client->second.session != nullptr) {
      client->second.session->Cancel(Cancelled());
    }
    co_return Ok();
  }
  if (startup.minor_version > 0 || !startup.extensions.empty())
    wire::AppendProtocolOffer(startup.extensions, channel.out());
  // This code makes a client that knows other nodes try the next. It must come before the login.
  if (draining_) co_return Error(sqlstate::kUnavailable, "the database system is shutting down");
  if (const Status ready = co_await node_.CheckReady(); !ready.ok()) {
    co_return Error(sqlstate::kUnavailable, "this node cannot serve now: {}",
                    ready.error().message());
  }
  const catalog::Login login = CO_TRY(co_await LogIn(channel, authenticator_, startup.user));
  login_limit = {};
  stream.InterruptReads(std::nullopt);
  if (clients_.size() >= connection_limit_)
    co_return Error(sqlstate::kTooManyConnections, "sorry, too many clients already");

  Seat seat(*this, {.user = startup.user,
                    .database = startup.database,
                    .client = stream.remote_host(),
                    .started_micros = clock_.WallMicros(),
                    .state = "idle"});
  std::unique_ptr<Connection> connection = CO_TRY(co_await Connect(startup, login, seat.key().pid));
  if (draining_) co_return Terminated();
  wire::AppendBackendKey(seat.key(), channel.out());
  const Connection& shown = *connection;
  Session session(clock_, executor_, node_, channel, std::move(connection),
                  [&](std::string_view state) { seat.Show(state, shown.session()); });
  seat.Attach(session);
  co_return co_await session.Run();
}

Task<Result<std::unique_ptr<Connection>>> Server::Connect(const wire::Startup& startup,
                                                          catalog::Login login, int32_t pid) {
  sql::Session session = {.database = startup.database,
                          .user = startup.user,
                          .session_user = startup.user,
                          .backend_pid = pid};
  session.backends = this;
  session.catalog = node_.catalog();
  CO_TRY(catalog::CheckConnect(*session.catalog, login.user, session.database));
  CO_TRY(sql::ApplyStartupSetting("idle_session_timeout", kIdleTimeout, session));
  for (const auto& [name, value] : startup.settings)
    CO_TRY(sql::ApplyStartupSetting(name, value, session));
  session.catalog.reset();
  const RequestOptions options = {.database = session.database, .login = std::move(login)};
  co_return co_await node_.Connect(options, std::move(session));
}

std::vector<Server::Backend> Server::List() const {
  const std::lock_guard lock(mutex_);
  std::vector<Backend> backends;
  backends.reserve(clients_.size());
  for (const auto& [pid, client] : clients_) backends.push_back(client.shown);
  return backends;
}

void Server::Signal(int32_t pid, bool terminate) {
  executor_.Post([this, pid, terminate] {
    const auto client = clients_.find(pid);
    if (client == clients_.end() || client->second.session == nullptr) return;
    if (terminate) client->second.session->Terminate(Terminated());
    client->second.session->Cancel(Cancelled());
  });
}

Task<> Server::Drain(Duration grace) {
  draining_ = true;
  for (const auto& [pid, client] : clients_) {
    if (client.session != nullptr) client.session->Terminate(Terminated());
  }
  co_await WaitForClients(grace);
  for (const auto& [pid, client] : clients_) Signal(pid, true);
  co_await WaitForClients(kCancelPatience);
}

Task<> Server::WaitForClients(Duration patience) {
  const Instant deadline = clock_.Now() + patience;
  while (!clients_.empty() && co_await client_left_.Wait(deadline)) {
  }
}

}  // namespace colonnade::node::postgres
