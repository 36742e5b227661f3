#include "node/cluster/access/scram_login.h"

#include <algorithm>
#include <utility>

#include "base/crypto.h"

namespace colonnade::node {
namespace {

constexpr std::string_view kPlain = "SCRAM-SHA-256";
constexpr std::string_view kBound = "SCRAM-SHA-256-PLUS";
constexpr size_t kNonceBytes = 18;

Error Malformed(std::string_view why) {
  return Error(sqlstate::kProtocolViolation, "malformed SCRAM message: {}", why);
}

// The value of the attribute that `message` must begin with, such as "r=". Moves past it.
Result<std::string_view> TakeAttribute(std::string_view& message, std::string_view name) {
  const std::string_view attribute = message.substr(0, message.find(','));
  if (!attribute.starts_with(name)) return Malformed(fmt::format("expected \"{}\"", name));
  message.remove_prefix(std::min(message.size(), attribute.size() + 1));
  return attribute.substr(name.size());
}

}  // namespace

ScramLogin::ScramLogin(Authenticator& authenticator, std::string user, std::string client,
                       std::string certificate_hash)
    : authenticator_(authenticator),
      user_(std::move(user)),
      client_(std::move(client)),
      certificate_hash_(std::move(certificate_hash)) {}

std::vector<std::string_view> ScramLogin::mechanisms() const {
  if (certificate_hash_.empty()) return {kPlain};
  return {kBound, kPlain};
}

Status ScramLogin::ReadBindingHeader(std::string_view mechanism, std::string_view& client_first) {
  if (std::ranges::count(mechanisms(), mechanism) == 0) {
    return Error(sqlstate::kProtocolViolation,
                 "client selected an invalid SASL authentication mechanism");
  }
  const bool bound = mechanism == kBound;
  // "y" says that the client saw no offer of binding. If we made one, somebody removed it.
  const bool saw_no_offer = certificate_hash_.empty() && client_first.starts_with('y');
  const std::string_view header = bound ? "p=tls-server-end-point,," : saw_no_offer ? "y,," : "n,,";
  if (!client_first.starts_with(header))
    return Malformed("unexpected channel binding or authorization identity");
  client_first.remove_prefix(header.size());
  binding_ = ToBase64(std::string(header) + (bound ? certificate_hash_ : ""));
  return Ok();
}

Task<Result<std::string>> ScramLogin::Begin(std::string_view mechanism,
                                            std::string_view client_first) {
  CO_TRY(ReadBindingHeader(mechanism, client_first));
  transcript_ = client_first;
  CO_TRY(TakeAttribute(client_first, "n="));  // The user is the one of the start-up message.
  nonce_ = CO_TRY(TakeAttribute(client_first, "r="));
  if (nonce_.empty() || !std::ranges::all_of(nonce_, [](char c) { return c > ' ' && c <= '~'; }))
    co_return Malformed("the nonce is not printable");
  nonce_ += ToBase64(UnguessableBytes(kNonceBytes));

  account_ = CO_TRY(co_await authenticator_.FindCurrentAccount(user_));
  std::string server_first = fmt::format("r={},s={},i={}", nonce_, ToBase64(account_.verifier.salt),
                                         account_.verifier.iterations);
  transcript_ += "," + server_first + ",";
  co_return server_first;
}

Task<Result<std::string>> ScramLogin::Finish(std::string_view client_final) {
  constexpr std::string_view kProof = ",p=";
  const size_t proof_at = client_final.rfind(kProof);
  if (nonce_.empty() || proof_at == std::string_view::npos) co_return Malformed("no proof");
  std::string client_key = FromBase64(client_final.substr(proof_at + kProof.size())).value_or("");
  if (client_key.size() != kDigestBytes) co_return Malformed("the proof has the wrong size");
  transcript_ += client_final.substr(0, proof_at);
  if (CO_TRY(TakeAttribute(client_final, "c=")) != binding_)
    co_return Error(sqlstate::kProtocolViolation, "SCRAM channel binding check failed");
  if (CO_TRY(TakeAttribute(client_final, "r=")) != std::exchange(nonce_, ""))
    co_return Malformed("the nonce does not match");

  const ScramVerifier& verifier = account_.verifier;
  const std::string signature = HmacSha256(verifier.stored_key, transcript_);
  for (size_t i = 0; i < kDigestBytes; ++i) client_key[i] ^= signature[i];
  const bool proven = SameSecret(Sha256(client_key), verifier.stored_key);
  CO_TRY(co_await authenticator_.Conclude(user_, client_, proven));
  co_return "v=" + ToBase64(HmacSha256(verifier.server_key, transcript_));
}

}  // namespace colonnade::node
