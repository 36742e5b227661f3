#include "node/cluster/access/authenticator.h"

#include <tuple>
#include <utility>

#include "base/async/promise.h"
#include "base/async/signal.h"
#include "base/crypto.h"
#include "base/log.h"
#include "base/metrics.h"
#include "catalog/privileges.h"
#include "node/cluster/node.h"

namespace colonnade::node {
namespace {

constexpr Duration kStartPatience = 5s;

metrics::Counter failed_logins("failed_logins_total", "Wrong passwords and tokens.");

Error TooManyFailures() {
  return Error(sqlstate::kInsufficientResources, "too many failed logins")
      .WithHint("wait a few seconds");
}

}  // namespace

Authenticator::Authenticator(Clock& clock, Executor& executor, Node& node, bool needs_passwords)
    : clock_(clock),
      executor_(executor),
      node_(node),
      needs_passwords_(needs_passwords),
      has_begun_(!needs_passwords),
      begun_(executor, clock),
      memory_key_(UnguessableBytes(kDigestBytes)) {}

void Authenticator::BeginLogins() {
  has_begun_ = true;
  begun_.NotifyAll();
}

Task<Status> Authenticator::WaitForLogins(Duration patience) {
  if (has_begun_ || co_await begun_.Wait(clock_.Now() + patience)) co_return Ok();
  co_return Error(sqlstate::kUnavailable, "this node does not know the cluster's users yet");
}

std::optional<catalog::Login> Authenticator::Trust(std::string_view user) const {
  if (needs_passwords_ || user != catalog::kFirstAdministratorName) return std::nullopt;
  return catalog::Login{};
}

// So that a user made a moment ago through another node is known here. Without a leader, logins go
// by the catalog as this node has it.
Task<Status> Authenticator::CatchUp() {
  CO_TRY(co_await WaitForLogins(kStartPatience));
  std::ignore = co_await node_.CheckReady();
  co_return Ok();
}

Authenticator::Account Authenticator::FindAccount(const std::string& user) const {
  const catalog::CatalogPtr catalog = node_.catalog();
  const catalog::Role* role = catalog::FindRole(catalog->access, user);
  if (role != nullptr && role->login && clock_.WallMicros() < role->valid_until_micros) {
    if (std::optional<ScramVerifier> verifier = ScramVerifier::Parse(role->verifier))
      return {{.user = role->id, .verifier = role->verifier}, std::move(*verifier)};
  }
  // Like a real one, it is the same each time and on every node. Only users see the cluster's id.
  const std::string salt = HmacSha256(std::to_string(Raw(node_.status().cluster)), user)
                               .substr(0, ScramVerifier::kSaltBytes);
  return {{.user = catalog::kPublic}, {.salt = salt}};
}

Task<Result<Authenticator::Account>> Authenticator::FindCurrentAccount(const std::string& user) {
  CO_TRY(co_await CatchUp());
  co_return FindAccount(user);
}

Task<Status> Authenticator::Conclude(const std::string& user, const std::string& client,
                                     bool proven) {
  const Instant now = clock_.Now();
  const std::optional<Instant> turn = throttle_.NextTurn(client, user, now);
  if (!turn) co_return TooManyFailures();
  if (!proven) throttle_.Record(client, user, *turn, false);
  if (*turn > now) co_await Sleep(clock_, *turn - now);
  if (proven) {
    throttle_.Record(client, user, *turn, true);
    co_return Ok();
  }
  failed_logins.Add();
  // A name that nobody has may be a password typed in the wrong place.
  const bool known = catalog::FindRole(node_.catalog()->access, user) != nullptr;
  LogWarning("failed login from {} as {}", client, known ? user : "an unknown user");
  co_return Error(sqlstate::kInvalidPassword, "password authentication failed for user \"{}\"",
                  user);
}

Task<Result<catalog::Login>> Authenticator::CheckPassword(std::string user, std::string password,
                                                          std::string client) {
  if (!throttle_.NextTurn(client, user, clock_.Now())) co_return TooManyFailures();
  Account account = FindAccount(user);
  const auto mark = [&] { return HmacSha256(memory_key_, account.login.verifier + password); };
  const auto remembered = remembered_.find(account.login.user);
  bool proven = remembered != remembered_.end() && SameSecret(remembered->second, mark());
  if (!proven && password.size() <= kMaxPasswordBytes) {
    account = CO_TRY(co_await FindCurrentAccount(user));
    proven = co_await Offload(executor_, Pool::kCompute,
                              [&] { return account.verifier.Matches(password); });
    if (proven) remembered_[account.login.user] = mark();
  }
  CO_TRY(co_await Conclude(user, client, proven));
  co_return account.login;
}

// Tokens are too long to guess, and need no throttle.
Task<Result<catalog::Login>> Authenticator::CheckToken(std::string token) {
  catalog::Login login{.token = Sha256(token)};
  if (!node_.catalog()->access.tokens.contains(login.token)) CO_TRY(co_await CatchUp());
  const catalog::CatalogPtr catalog = node_.catalog();
  if (const catalog::Token* found = catalog->access.tokens.Find(login.token)) {
    login.user = found->user;
    if (catalog::CheckLogin(catalog->access, login, clock_.WallMicros()).ok()) co_return login;
  }
  failed_logins.Add();
  co_return Error(sqlstate::kInvalidPassword, "the token is unknown, revoked or expired");
}

}  // namespace colonnade::node
