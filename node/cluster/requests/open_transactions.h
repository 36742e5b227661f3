#pragma once

#include <map>
#include <memory>
#include <string>

#include "base/result.h"
#include "base/runtime/clock.h"
#include "node/cluster/request.h"
#include "node/cluster/requests/session_state.h"

namespace colonnade::node {

// How long the session's transaction may wait for its client.
Duration IdleLimit(const catalog::Catalog& catalog, const sql::Session& session);

// The transactions that span several requests, while they wait for the next one.
class OpenTransactions {
 public:
  explicit OpenTransactions(Clock& clock) : clock_(clock) {}

  // A request calls one of these two for the transaction that it names, and then Return.
  Status Begin(const RequestOptions& options);
  Result<std::unique_ptr<SessionState>> Take(const RequestOptions& options);
  void Return(const RequestOptions& options, std::unique_ptr<SessionState> state,
              Duration idle_limit);

 private:
  struct Entry {
    catalog::RoleId user{};
    std::unique_ptr<SessionState> state;  // Null while a request has it.
    Timer expiry;
  };

  Clock& clock_;
  std::map<std::string, Entry> by_name_;
};

}  // namespace colonnade::node
