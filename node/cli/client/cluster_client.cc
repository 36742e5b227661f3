#include "node/cli/client/cluster_client.h"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <thread>
#include <utility>

#include "base/crypto.h"
#include "base/small_file.h"
#include "base/types/ascii.h"
#include "net/http/request.h"
#include "node/api/responses.h"
#include "node/cli/security_flags.h"

namespace colonnade::node {
namespace {

// How long to go on while nodes are there but cannot serve, as in an election.
constexpr Duration kRetryPatience = 15s;
constexpr Duration kRetryPause = 200ms;

constexpr int kExitUnavailable = 3;
constexpr int kExitOutcomeUnknown = 4;

std::string LabelOf(net::NameValues& options) {
  const auto given = std::ranges::find(options, "label", &net::NameValues::value_type::first);
  if (given != options.end()) return given->second;
  std::random_device entropy;
  return options
      .emplace_back("label", fmt::format("{:08x}{:08x}{:08x}", entropy(), entropy(), entropy()))
      .second;
}

std::string TargetOf(const ClientRequest& request) {
  std::string target = request.path;
  for (const auto& [name, value] : request.options) {
    target += fmt::format("{}{}={}", target == request.path ? '?' : '&', net::PercentEncode(name),
                          net::PercentEncode(value));
  }
  return target;
}

Error ErrorOf(const net::HttpAnswer& answer) {
  return ErrorIn(answer.body)
      .value_or(Error(sqlstate::kProtocolViolation, "the answer has status {}", answer.status));
}

}  // namespace

std::atomic<bool> interrupted = false;

// Without SA_RESTART, so that a blocked read ends too.
void CatchInterrupts() {
  struct sigaction action{};
  action.sa_handler = [](int) { interrupted = true; };
  sigaction(SIGINT, &action, nullptr);
}

void ClusterClient::DeclareFlags(FlagParser& parser) {
  parser.Add("--connect", connect_, "A,B,C", "Nodes to try in turn. Default: 127.0.0.1:7400");
  parser.Add("-d,--database", database, "NAME", "The database");
  parser.Add("-U,--user", user_, "NAME", "With COLONNADE_PASSWORD; or else set COLONNADE_TOKEN");
  parser.Add("-W,--ask-password", asks_password_, "Ask for the password at the terminal");
  parser.Add("--tls", uses_tls_, "Use TLS, and check the node's certificate and name");
  parser.Add("--tls-ca", authorities_file_, "FILE", "Use TLS, and trust these authorities alone");
}

Status ClusterClient::CheckFlags() {
  if (connect_.empty()) connect_.emplace_back("127.0.0.1");
  for (std::string_view text : connect_) {
    uses_tls_ |= text.starts_with("https://");
    if (text.starts_with("https://") || text.starts_with("http://"))
      text.remove_prefix(text.find("//") + 2);
    nodes_.push_back(TRY(net::Address::Parse(text)));
  }
  if (uses_tls_ || !authorities_file_.empty()) {
    tls_ = TRY(net::TlsContext::ForClient(
        net::TlsContext::Trust::kIssuerAndName,
        authorities_file_.empty() ? "" : TRY(ReadSmallFile(authorities_file_))));
  }
  return ReadCredentials();
}

Status ClusterClient::ReadCredentials() {
  const std::string token = Variable("COLONNADE_TOKEN");
  std::string password = Variable("COLONNADE_PASSWORD");
  if (asks_password_) {
    const char* typed = getpass(fmt::format("Password for {}: ", user_).c_str());
    password = typed == nullptr ? "" : typed;
  }
  const bool is_admin = user_ == catalog::kFirstAdministratorName;
  if (password.empty() && is_admin && !token.empty()) {
    if (!std::ranges::all_of(token, [](char c) { return IsAlphanumeric(c) || c == '_'; }))
      return Error(sqlstate::kInvalidParameterValue, "COLONNADE_TOKEN is not a token");
    authorization_ = "Bearer " + token;
    return Ok();
  }
  if (password.empty() && is_admin) password = Variable("COLONNADE_ADMIN_PASSWORD");
  if (!password.empty() || !is_admin) authorization_ = "Basic " + ToBase64(user_ + ":" + password);
  return Ok();
}

Result<net::HttpAnswer> ClusterClient::Send(ClientRequest request) {
  const std::string label = LabelOf(request.options);
  request.options.emplace_back("database", database);
  request.post.target = TargetOf(request);
  request.post.authorization = authorization_;
  request.post.tls = tls_;

  std::optional<Instant> deadline;
  size_t absent_nodes = 0;
  bool maybe_written = false;
  for (;;) {
    Result<net::HttpAnswer> answer = net::Send(nodes_[current_], request.post, interrupted);
    const int status = answer.ok() ? answer->status : 0;
    if (status == 200 && answer->content_type == kJsonType) TRY(ValidateJson(answer->body));
    if (status == 200) return answer;

    const Error error = answer.ok() ? ErrorOf(*answer) : answer.error();
    const bool absent = status == 0 && error.code() == sqlstate::kUnavailable;
    const bool unknown =
        status == 504 || (status == 0 && error.code() == sqlstate::kConnectionFailure);
    if (status == 0 && interrupted)
      return error.WithHint("A write that was already committing takes effect.");
    if (status == 401 && authorization_.empty())
      return error.WithHint("Set COLONNADE_PASSWORD or COLONNADE_TOKEN, or pass --ask-password.");
    if (!absent && !unknown && status != 503 && status != 429) return error;
    maybe_written |= unknown;
    absent_nodes = absent ? absent_nodes + 1 : 0;
    current_ = (current_ + 1) % nodes_.size();

    const Instant now = std::chrono::steady_clock::now();
    if (!deadline) deadline = now + kRetryPatience;
    if (absent_nodes == nodes_.size() || now > *deadline || !request.rewind()) {
      if (!maybe_written) return error;
      return Error(sqlstate::kOutcomeUnknown, "{}", error.message())
          .WithHint(fmt::format("A write may have taken effect, under the label {}.", label));
    }
    if (!absent) std::this_thread::sleep_for(kRetryPause);
  }
}

Result<net::HttpAnswer> ClusterClient::Sql(std::string_view sql, net::NameValues options,
                                           Callback<void(net::HttpAnswer&)> on_progress) {
  bool sent = false;
  bool taken = false;
  return Send({
      .path = "/v1/sql",
      .options = std::move(options),
      .post = {.size = sql.size(),
               .read = [&]() -> Result<std::string_view> {
                 return std::exchange(sent, true) ? "" : sql;
               },
               .on_progress =
                   [&](net::HttpAnswer& so_far) {
                     const size_t size = so_far.body.size();
                     if (on_progress) on_progress(so_far);
                     taken |= so_far.body.size() < size;
                   }},
      .rewind =
          [&] {
            sent = false;
            return !taken;
          },
  });
}

int ExitCodeOf(const Error& error) {
  if (error.code() == sqlstate::kOutcomeUnknown) return kExitOutcomeUnknown;
  return HttpStatusOf(error.code()) == 503 ? kExitUnavailable : kExitFailure;
}

JsonView MemberOf(const JsonView& object, std::string_view key) {
  for (const JsonView::Member& member : object.Members()) {
    if (member.key == key) return member.value;
  }
  return JsonView("null");
}

std::optional<Error> ErrorIn(std::string_view body) {
  if (!ValidateJson(body).ok()) return std::nullopt;
  const JsonView details = MemberOf(JsonView(body), "error");
  if (details.kind() != JsonView::Kind::kObject) return std::nullopt;
  const JsonView hint = MemberOf(details, "hint");
  return Error(SqlState(MemberOf(details, "code").Unquoted()), "{}",
               MemberOf(details, "message").Unquoted())
      .At(std::strtoul(MemberOf(details, "position").Unquoted().c_str(), nullptr, 10))
      .WithHint(hint.kind() == JsonView::Kind::kString ? hint.Unquoted() : "");
}

void PrintWarnings(const JsonView& answer) {
  for (const JsonView::Member& warning : MemberOf(answer, "warnings").Members()) {
    std::fprintf(stderr, "WARNING: %s\n", warning.value.Unquoted().c_str());
  }
}

}  // namespace colonnade::node
