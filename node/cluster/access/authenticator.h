#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "base/async/signal.h"
#include "base/async/task.h"
#include "base/result.h"
#include "base/runtime/clock.h"
#include "base/runtime/executor.h"
#include "base/scram.h"
#include "catalog/access.h"
#include "node/cluster/access/login_throttle.h"

namespace colonnade::node {

class Node;

// Decides who a client is, for both protocols. A failure is kInvalidPassword, in the same words and
// time whether or not the user exists, or kInsufficientResources after too many of them. `client`
// is the host that the attempt comes from. Event loop only.
class Authenticator {
 public:
  // Unless the node `needs_passwords`, the first administrator has to give none. If it does, logins
  // wait for BeginLogins, and fail with kUnavailable if that takes long.
  Authenticator(Clock& clock, Executor& executor, Node& node, bool needs_passwords = false);

  void BeginLogins();
  bool needs_passwords() const { return needs_passwords_; }
  Task<Status> WaitForLogins(Duration patience);

  // The login of a user who needs no password, if this is one.
  std::optional<catalog::Login> Trust(std::string_view user) const;

  // A password that was right is remembered, and not hashed again.
  Task<Result<catalog::Login>> CheckPassword(std::string user, std::string password,
                                             std::string client);
  Task<Result<catalog::Login>> CheckToken(std::string token);

 private:
  friend class ScramLogin;

  // For a user who cannot log in, the login has no user and the verifier matches no password.
  struct Account {
    catalog::Login login;
    ScramVerifier verifier;
  };

  Account FindAccount(const std::string& user) const;
  Task<Result<Account>> FindCurrentAccount(const std::string& user);
  Task<Status> Conclude(const std::string& user, const std::string& client, bool proven);
  Task<Status> CatchUp();

  Clock& clock_;
  Executor& executor_;
  Node& node_;
  const bool needs_passwords_;
  bool has_begun_;
  Signal begun_;
  const std::string memory_key_;
  std::map<catalog::RoleId, std::string> remembered_;  // A keyed hash of verifier and password.
  LoginThrottle throttle_;
};

}  // namespace colonnade::node
