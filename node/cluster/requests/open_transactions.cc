#include "node/cluster/requests/open_transactions.h"

#include <utility>

#include "catalog/settings.h"

namespace colonnade::node {
namespace {

constexpr size_t kMostOpen = 1000;

}  // namespace

Duration IdleLimit(const catalog::Catalog& catalog, const sql::Session& session) {
  if (session.idle_in_transaction_timeout_ms > 0)
    return std::chrono::milliseconds(session.idle_in_transaction_timeout_ms);
  return SettingDuration(catalog, catalog::setting::kIdleTransactionTimeout);
}

Status OpenTransactions::Begin(const RequestOptions& options) {
  if (by_name_.size() >= kMostOpen) {
    return Error(sqlstate::kTooManyConnections, "this node has {} open transactions", kMostOpen)
        .WithHint("end each with COMMIT or ROLLBACK");
  }
  if (!by_name_.try_emplace(options.transaction, Entry{options.login.user}).second)
    return Error(sqlstate::kActiveTransaction, "the transaction has already begun");
  return Ok();
}

Result<std::unique_ptr<SessionState>> OpenTransactions::Take(const RequestOptions& options) {
  const auto found = by_name_.find(options.transaction);
  if (found == by_name_.end() || found->second.user != options.login.user) {
    return Error(sqlstate::kNoActiveTransaction, "this node has no such transaction")
        .WithHint("it has ended, was idle for too long, or was begun on another node");
  }
  Entry& entry = found->second;
  if (entry.state == nullptr)
    return Error(sqlstate::kObjectInUse, "another request of this transaction is still running");
  entry.expiry = {};
  return std::move(entry.state);
}

void OpenTransactions::Return(const RequestOptions& options, std::unique_ptr<SessionState> state,
                              Duration idle_limit) {
  const auto found = by_name_.find(options.transaction);
  if (!state->in_block()) return (void)by_name_.erase(found);
  found->second.state = std::move(state);
  found->second.expiry =
      Timer(clock_, clock_.Now() + idle_limit, [this, found] { by_name_.erase(found); });
}

}  // namespace colonnade::node
