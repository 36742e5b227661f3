#include "node/cluster/request_context.h"

#include "catalog/labels.h"
#include "node/cluster/workload/workload.h"

namespace colonnade::node {

RequestContext::RequestContext(Services& node_services, RequestOptions request_options,
                               std::string_view sql)
    : services(node_services),
      runtime(services.runtime),
      consensus(services.consensus),
      data(*services.data),
      memory(MemoryAccount::kUnlimited, &services.memory),
      options(std::move(request_options)),
      patience(runtime.clock, options.timeout ? runtime.clock.Now() + *options.timeout : kNever),
      text(sql) {
  services.workload->budget().ApplyCaps(memory, *consensus.catalog(), options.login.user,
                                        options.database);
  if (options.timeout) {
    timeout_ =
        Timer(runtime.clock, patience.For(*options.timeout), [this] { *options.cancelled = true; });
  }
}

Status RequestContext::CheckOptions() const {
  if (options.label.size() <= catalog::kMaxLabelBytes) return Ok();
  return Error(sqlstate::kLimitExceeded, "a label may have at most {} bytes",
               catalog::kMaxLabelBytes);
}

Status RequestContext::CheckNotStopped() const {
  if (patience.exhausted() || statement_timed_out_)
    return Error(sqlstate::kQueryCanceled, "canceling statement due to statement timeout");
  if (*options.cancelled)
    return Error(sqlstate::kQueryCanceled, "canceling statement due to user request");
  return Ok();
}

void RequestContext::BeginStatement(const sql::Session& session, bool timed) {
  lock_timeout_ = std::chrono::milliseconds(session.lock_timeout_ms);
  statement_timeout_ = {};
  if (!timed || session.statement_timeout_ms == 0) return;
  const Duration limit = std::chrono::milliseconds(session.statement_timeout_ms);
  statement_timeout_ = Timer(runtime.clock, runtime.clock.Now() + limit, [this] {
    statement_timed_out_ = true;
    *options.cancelled = true;
  });
}

Instant RequestContext::LockDeadline() const {
  return lock_timeout_ == Duration{} ? kNever : runtime.clock.Now() + lock_timeout_;
}

Status RequestContext::CheckMayWait(Instant lock_deadline) const {
  if (runtime.clock.Now() < lock_deadline) return CheckNotStopped();
  return Error(sqlstate::kLockNotAvailable, "canceling statement due to lock timeout");
}

Status RequestContext::CheckDatabase(const catalog::Catalog& catalog) const {
  if (catalog.Find(catalog::kRoot, options.database) != nullptr) return Ok();
  return Error(sqlstate::kUndefinedDatabase, "database \"{}\" does not exist", options.database);
}

Result<sql::Session> RequestContext::NewSession(const catalog::Catalog& catalog,
                                                sql::Session settings) {
  const auto* role = catalog.access.roles.Find(options.login.user);
  if (role == nullptr) return Error(sqlstate::kInvalidAuthorization, "the user has been dropped");
  TRY(CheckDatabase(catalog));
  settings.database = options.database;
  settings.user = settings.session_user = (*role)->name;
  settings.transaction_start_micros = settings.statement_start_micros = runtime.clock.WallMicros();
  settings.random_seed = runtime.random.Next();
  return settings;
}

}  // namespace colonnade::node
