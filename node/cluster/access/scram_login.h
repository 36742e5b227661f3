#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/async/task.h"
#include "base/result.h"
#include "catalog/access.h"
#include "node/cluster/access/authenticator.h"

namespace colonnade::node {

// The server's side of one SCRAM-SHA-256 exchange, as the PostgreSQL protocol has it. A malformed
// message is kProtocolViolation. Event loop only.
class ScramLogin {
 public:
  // `certificate_hash` is that of the connection, or empty without TLS.
  ScramLogin(Authenticator& authenticator, std::string user, std::string client,
             std::string certificate_hash);

  // For AuthenticationSASL.
  std::vector<std::string_view> mechanisms() const;
  // From SASLInitialResponse to the data of AuthenticationSASLContinue.
  Task<Result<std::string>> Begin(std::string_view mechanism, std::string_view client_first);
  // From SASLResponse to the data of AuthenticationSASLFinal.
  Task<Result<std::string>> Finish(std::string_view client_final);

  // After Finish has succeeded. As in PostgreSQL, it outlasts a change of the password.
  catalog::Login login() const { return {.user = account_.login.user}; }

 private:
  Status ReadBindingHeader(std::string_view mechanism, std::string_view& client_first);

  Authenticator& authenticator_;
  const std::string user_;
  const std::string client_;
  const std::string certificate_hash_;
  Authenticator::Account account_{.login = {.user = catalog::kPublic}};
  std::string binding_;  // What the client must repeat in its second message.
  std::string nonce_;
  std::string transcript_;
};

}  // namespace colonnade::node
