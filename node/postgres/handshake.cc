#include "node/postgres/handshake.h"

#include <optional>
#include <set>
#include <utility>

#include "net/postgres/backend.h"
#include "node/cluster/access/scram_login.h"

namespace colonnade::node::postgres {
namespace {

namespace wire = net::postgres;
using Kind = wire::Startup::Kind;

Task<Result<std::string>> ReadSaslResponse(wire::Channel& channel) {
  wire::Message message = CO_TRY(co_await channel.Read(wire::kStallPatience));
  if (message.type == 'p') co_return std::move(message.body);
  co_return Error(sqlstate::kProtocolViolation, "expected SASL response, got message type {}",
                  int{static_cast<uint8_t>(message.type)});
}

Task<Result<catalog::Login>> ExchangeScram(wire::Channel& channel, ScramLogin& scram) {
  std::string mechanisms;
  for (const std::string_view mechanism : scram.mechanisms())
    mechanisms.append(mechanism).push_back('\0');
  wire::AppendAuthentication(wire::Authentication::kSasl, mechanisms + '\0', channel.out());
  const std::string first = CO_TRY(co_await ReadSaslResponse(channel));
  const wire::SaslStart start = CO_TRY(wire::DecodeSaslStart(first));
  const std::string challenge = CO_TRY(co_await scram.Begin(start.mechanism, start.data));
  wire::AppendAuthentication(wire::Authentication::kSaslContinue, challenge, channel.out());
  const std::string proof = CO_TRY(co_await ReadSaslResponse(channel));
  const std::string signature = CO_TRY(co_await scram.Finish(proof));
  wire::AppendAuthentication(wire::Authentication::kSaslFinal, signature, channel.out());
  co_return scram.login();
}

}  // namespace

Task<Result<wire::Startup>> Negotiate(wire::Channel& channel) {
  net::Stream& stream = channel.stream();
  for (std::set<Kind> asked;;) {
    const wire::Message message = CO_TRY(co_await channel.Read(wire::kStallPatience));
    wire::Startup startup = CO_TRY(wire::DecodeStartup(message.body));
    if (startup.kind == Kind::kSession && stream.needs_tls()) {
      co_return Error(sqlstate::kInvalidAuthorization, "this node requires TLS");
    }
    if (startup.kind == Kind::kSession || startup.kind == Kind::kCancel) co_return startup;
    // Bytes sent ahead of the answer could pass for some that came encrypted.
    if (!asked.insert(startup.kind).second || channel.Peek()) {
      co_return Error(sqlstate::kProtocolViolation,
                      "unexpected data after a request for encryption");
    }
    const bool accepts = startup.kind == Kind::kTls && stream.can_accept_tls();
    channel.out() += accepts ? 'S' : 'N';
    channel.Flush();
    if (accepts) CO_TRY(co_await stream.AcceptTls());
  }
}

Task<Result<catalog::Login>> LogIn(wire::Channel& channel, Authenticator& authenticator,
                                   const std::string& user) {
  if (user.empty()) {
    co_return Error(sqlstate::kInvalidAuthorization,
                    "no PostgreSQL user name specified in startup packet");
  }
  channel.set_phase(wire::Channel::Phase::kLogin);
  std::optional<catalog::Login> login = authenticator.Trust(user);
  if (!login) {
    ScramLogin scram(authenticator, user, channel.stream().remote_host(),
                     channel.stream().certificate_hash());
    login = CO_TRY(co_await ExchangeScram(channel, scram));
  }
  wire::AppendAuthentication(wire::Authentication::kOk, "", channel.out());
  channel.set_phase(wire::Channel::Phase::kSession);
  co_return *std::move(login);
}

}  // namespace colonnade::node::postgres
