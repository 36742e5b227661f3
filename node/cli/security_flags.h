#pragma once

#include <optional>
#include <string>

#include "base/result.h"
#include "net/tls/certificates.h"
#include "node/cli/flag_parser.h"

namespace colonnade::node {

struct SecurityConfig {
  bool needs_passwords() const { return !secret.empty() || !admin_password.empty(); }

  std::string secret;  // Empty for none.
  std::string admin_password;
  std::optional<net::TlsFiles> tls;
  net::Plaintext plaintext = net::Plaintext::kLoopback;
};

// The flags and variables that say who may reach a node. No secret is a flag's value, as every user
// of a machine can read command lines.
struct SecurityFlags {
  void Declare(FlagParser& parser);
  Result<SecurityConfig> Interpret() const;  // Reads the secret's file.

  std::string secret_file;
  net::TlsFiles tls;
  std::string plaintext = "loopback";
};

// Empty if it is not set.
std::string Variable(const char* name);

}  // namespace colonnade::node
