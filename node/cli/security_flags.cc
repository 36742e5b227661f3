#include "node/cli/security_flags.h"

#include <algorithm>
#include <cstdlib>

#include "base/scram.h"
#include "base/small_file.h"
#include "base/types/ascii.h"

namespace colonnade::node {
namespace {

Error BadFlag(std::string_view message) {
  return Error(sqlstate::kInvalidParameterValue, "{}", message);
}

}  // namespace

std::string Variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

void SecurityFlags::Declare(FlagParser& parser) {
  parser.Add("--secret-file", secret_file, "FILE",
             "The cluster secret, unless it is in COLONNADE_SECRET");
  parser.Add("--tls-cert", tls.certificate, "FILE",
             "This node's certificate and its chain, as PEM");
  parser.Add("--tls-key", tls.key, "FILE", "The certificate's private key");
  parser.Add("--tls-ca", tls.authorities, "FILE", "Who must have issued the peers' certificates");
  parser.Add("--plaintext", plaintext, "WHO",
             "With a certificate, who may go without TLS: never, loopback or always");
}

Result<SecurityConfig> SecurityFlags::Interpret() const {
  const std::string secret =
      secret_file.empty() ? Variable("COLONNADE_SECRET") : TRY(ReadSmallFile(secret_file));
  SecurityConfig config{std::string(TrimSpace(secret)), Variable("COLONNADE_ADMIN_PASSWORD")};
  if (config.secret.empty() && !secret.empty()) return BadFlag("the cluster secret is blank");
  if (config.admin_password.size() > kMaxPasswordBytes)
    return BadFlag("COLONNADE_ADMIN_PASSWORD is too long");

  constexpr std::string_view kPlaintext[] = {"never", "loopback", "always"};
  const auto* who = std::ranges::find(kPlaintext, plaintext);
  if (who == std::end(kPlaintext)) return BadFlag("--plaintext must be never, loopback or always");
  config.plaintext = static_cast<net::Plaintext>(who - kPlaintext);
  if (tls.certificate.empty() != tls.key.empty())
    return BadFlag("--tls-cert and --tls-key go together");
  if (!tls.certificate.empty()) {
    config.tls = tls;
  } else if (!tls.authorities.empty() || config.plaintext == net::Plaintext::kNever) {
    return BadFlag("--tls-ca and --plaintext never need --tls-cert and --tls-key");
  }
  return config;
}

}  // namespace colonnade::node
