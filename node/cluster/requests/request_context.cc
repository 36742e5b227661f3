#include "node/cluster/requests/request_context.h"

#include "catalog/labels.h"

namespace colonnade::node {

RequestContext::RequestContext(Runtime node_runtime, Consensus& node_consensus,
                               DataPlane& node_data, MemoryAccount& node_memory,
                               RequestOptions request_options)
    : runtime(node_runtime),
      consensus(node_consensus),
      data(node_data),
      memory(MemoryAccount::kUnlimited, &node_memory),
      options(std::move(request_options)),
      patience(runtime.clock, options.timeout ? runtime.clock.Now() + *options.timeout : kNever) {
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
  if (patience.exhausted())
    return Error(sqlstate::kQueryCanceled, "canceling statement due to statement timeout");
  if (*options.cancelled)
    return Error(sqlstate::kQueryCanceled, "canceling statement due to user request");
  return Ok();
}

Result<sql::Session> RequestContext::NewSession(const catalog::Catalog& catalog) {
  if (catalog.Find(catalog::kRoot, options.database) == nullptr) {
    return Error(sqlstate::kUndefinedDatabase, "database \"{}\" does not exist", options.database);
  }
  return sql::Session{.database = options.database,
                      .transaction_start_micros = runtime.clock.WallMicros(),
                      .random_seed = runtime.random.Next()};
}

}  // namespace colonnade::node
