#include "node/cli/serve.h"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <memory>
#include <optional>
#include <random>
#include <thread>
#include <utility>

#include "base/log.h"
#include "base/runtime/posix_disk.h"
#include "net/http/server.h"
#include "net/peer/transport.h"
#include "net/runtime/allocator.h"
#include "net/runtime/event_loop.h"
#include "net/socket/port.h"
#include "net/tls/certificates.h"
#include "node/api/api.h"
#include "node/api/webhook.h"
#include "node/cli/first_password.h"
#include "node/cli/machine.h"
#include "node/cli/mounts.h"
#include "node/cli/serve_flags.h"
#include "node/cli/stderr_log.h"
#include "node/cluster/access/authenticator.h"
#include "node/cluster/node.h"
#include "node/postgres/server.h"
#include "node/release.h"

namespace colonnade::node {
namespace {

constexpr Duration kClaimPatience = 1s;
constexpr Duration kGraceForRequests = 2s;
// A stop that hangs, as on a dead disk, ends in SIGALRM. That loses no more than a crash: nothing.
constexpr unsigned kStopLimitSeconds = 30;
constexpr size_t kShortestSafeSecret = 16;

uint64_t RandomSeed() {
  std::random_device entropy;
  return uint64_t{entropy()} << 32 | entropy();
}

// A node that has just been killed holds its directory and port until the kernel has torn it down.
template <typename Attempt>
auto Claim(Attempt attempt) {
  const Instant deadline = std::chrono::steady_clock::now() + kClaimPatience;
  for (;;) {
    auto claimed = attempt();
    const bool taken = !claimed.ok() && claimed.error().code() == sqlstate::kObjectInUse;
    if (!taken || std::chrono::steady_clock::now() > deadline) return claimed;
    std::this_thread::sleep_for(10ms);
  }
}

// The real world around one node. Each member may use those above it.
class Server {
 public:
  explicit Server(ServeConfig config) : config_(std::move(config)), loop_(config_.threads) {}
  ~Server() { loop_.StopPools(); }

  Status Start();
  void Run() { loop_.Run(); }

 private:
  Status Secure();
  void BeginLogins();
  void WarnOfExposure() const;
  Task<> Stop();

  ServeConfig config_;
  std::unique_ptr<Disk> disk_;
  Random random_{RandomSeed()};
  net::EventLoop loop_;
  std::optional<net::Handshake> handshake_;
  std::unique_ptr<net::Certificates> certificates_;
  net::PeerTransport transport_{loop_};
  std::unique_ptr<Node> node_;
  std::optional<Authenticator> authenticator_;
  std::optional<Webhook> webhook_;
  std::optional<Api> api_;
  std::optional<net::HttpServer> http_;
  std::optional<postgres::Server> postgres_;
  std::unique_ptr<net::Port> port_;
  bool stopping_ = false;
  TaskScope tasks_;
};

Status Server::Start() {
  for (const int signal : {SIGTERM, SIGINT}) {
    loop_.OnSignal(signal, [this] {
      if (!std::exchange(stopping_, true)) tasks_.Spawn(Stop());
    });
  }
  // Connections must leave descriptors for files, and clients some connections for peers.
  const size_t descriptors = RaiseDescriptorLimit();
  net::HttpLimits limits;
  limits.connections = std::min(limits.connections, descriptors / 2);

  TRY(Secure());
  disk_ = TRY(Claim([this] { return OpenPosixDisk(config_.data); }));
  disk_ = TRY(MountJournals(std::move(disk_), config_.journal_dirs, random_.Next()));
  disk_ = TRY(MountBackups(std::move(disk_), config_.backup_dir));
  port_ = TRY(Claim([this] { return net::Port::Open(loop_, config_.listen); }));
  if (certificates_ != nullptr) port_->OfferTls(*certificates_, config_.security.plaintext);
  if (config_.advertised.port == 0) config_.advertised.port = port_->number();
  config_.node.address = config_.advertised.ToString();
  node_ = TRY(Node::Start({loop_, loop_, *disk_, transport_, random_}, config_.node));
  BeginLogins();
  webhook_.emplace(loop_, loop_, *node_);
  http_.emplace(loop_, api_.emplace(loop_, loop_, *node_, *authenticator_, config_.own_names),
                limits);
  postgres_.emplace(loop_, loop_, *node_, *authenticator_,
                    std::min(postgres::Server::kMaxConnections, descriptors / 4));
  port_->Serve({.http = [this](net::Stream& stream) { return http_->Serve(stream); },
                .peer = [this](net::Stream& stream) { return transport_.Serve(stream); },
                .postgres = [this](net::Stream& stream) { return postgres_->Serve(stream); }},
               descriptors / 4 * 3);

  WarnOfExposure();
  LogInfo("listening on {}://{}", certificates_ == nullptr ? "http" : "https",
          config_.node.address);
  return Ok();
}

Status Server::Secure() {
  const SecurityConfig& security = config_.security;
  if (security.tls) certificates_ = TRY(net::Certificates::Load(loop_, *security.tls));
  if (!security.secret.empty()) handshake_.emplace(security.secret);
  transport_.Secure(handshake_ ? &*handshake_ : nullptr, certificates_.get());
  return Ok();
}

void Server::BeginLogins() {
  const SecurityConfig& security = config_.security;
  authenticator_.emplace(loop_, loop_, *node_, security.needs_passwords());
  if (!security.needs_passwords()) return;
  tasks_.Spawn(SettleFirstPassword(loop_, *node_, *authenticator_,
                                   {.given = security.admin_password,
                                    .key = handshake_ ? handshake_->KeyFor("first password") : "",
                                    .folder = config_.data,
                                    .is_founder = config_.node.join.empty()}));
}

void Server::WarnOfExposure() const {
  if (certificates_ != nullptr && certificates_->server().days_left() < 0)
    LogWarning("the TLS certificate has expired");
  if (std::ranges::all_of(config_.listen, &net::Endpoint::is_loopback)) return;
  if (!handshake_)
    return LogWarning("--insecure: anyone who can reach this port can read and change everything");
  if (config_.security.secret.size() < kShortestSafeSecret)
    LogWarning(
        "the cluster secret is short enough to guess; `openssl rand -hex 32` makes a good one");
  if (certificates_ == nullptr)
    LogWarning("without --tls-cert, data and HTTP passwords can be read on the network");
}

// The port stays open to the end, as peers need it to finish the writes and take over the lead.
Task<> Server::Stop() {
  LogInfo("stopping");
  alarm(kStopLimitSeconds);
  co_await api_->Drain(kGraceForRequests);
  co_await postgres_->Drain(kGraceForRequests);
  co_await node_->PrepareToStop();
  loop_.Stop();
}

Status Serve(const ServeConfig& config) {
  LogInfo("colonnade {}: data in {}, {} threads, {} MiB of memory, allocator {}", kRelease,
          config.data, config.threads, config.node.memory_limit >> 20, net::AllocatorName());
  net::TuneAllocator(config.node.memory_limit);
  Server server(config);
  TRY(server.Start());
  server.Run();
  return Ok();
}

}  // namespace

int RunServer(Arguments arguments, const std::string& help_footer) {
  FlagParser parser(arguments.front(),
                    "Colonnade, a replicated analytical SQL database. This runs one node.");
  ServeFlags flags;
  flags.Declare(parser);
  parser.SetFooter(help_footer);
  if (const std::optional<int> exit_code = parser.Parse(arguments)) return *exit_code;
  const Result<ServeConfig> config = Interpret(flags);
  if (!config.ok()) return ExitWith(kExitUsage, config.error());

  // A write past a limit on file size is then an error like a full disk, and not the end.
  std::signal(SIGXFSZ, SIG_IGN);
  StartStderrLog(config->log_level, config->log_format);
  const Status served = Serve(*config);
  if (served.ok()) LogInfo("stopped");
  FlushStderrLog();
  return served.ok() ? 0 : ExitWith(kExitFailure, served.error());
}

}  // namespace colonnade::node
