#pragma once

#include <atomic>
#include <string_view>
#include <type_traits>
#include <utility>

#include "base/async/promise.h"
#include "base/memory_account.h"
#include "base/result.h"
#include "base/runtime/runtime.h"
#include "node/cluster/control/consensus.h"
#include "node/cluster/data/data_plane.h"
#include "node/cluster/data/patience.h"
#include "node/cluster/request.h"
#include "node/cluster/services.h"
#include "sql/session.h"
#include "sql/workspace.h"

namespace colonnade::node {

class Activity;

inline constexpr Duration kStopCheckInterval = 100ms;

// What one request, or one call of a Connection, works with, and when it must stop.
class RequestContext {
 public:
  // `sql` outlives it.
  RequestContext(Services& node_services, RequestOptions request_options,
                 std::string_view sql = {});

  // Fails if the request is malformed in a way that needs no catalog to see.
  Status CheckOptions() const;
  // kQueryCanceled once the client has gone or the time is up.
  Status CheckNotStopped() const;
  // Applies the session's timeouts to the statement that begins now.
  void BeginStatement(const sql::Session& session, bool timed);
  // When a wait for another transaction that begins now must end.
  Instant LockDeadline() const;
  // Such a wait asks this at least every kStopCheckInterval.
  Status CheckMayWait(Instant lock_deadline) const;

  Status CheckDatabase(const catalog::Catalog& catalog) const;
  // Puts the request's database and user into a session that starts with these settings.
  Result<sql::Session> NewSession(const catalog::Catalog& catalog, sql::Session settings = {});

  // Runs `work` here if it is small, as that takes less time than handing it to another thread.
  template <typename Work>
  Task<std::invoke_result_t<Work&>> Compute(bool is_small, Work work) {
    if (is_small) co_return work();
    co_return co_await Offload(runtime.executor, Pool::kCompute, std::move(work));
  }
  bool has_short_text() const { return text.size() <= 2048; }

  Services& services;
  Runtime runtime;
  Consensus& consensus;
  DataPlane& data;
  MemoryAccount memory;
  const RequestOptions options;
  const Patience patience;
  const std::string_view text;
  // While a statement or a load is admitted.
  Activity* activity = nullptr;
  sql::Workspace* workspace = nullptr;

 private:
  Timer timeout_;
  Timer statement_timeout_;
  std::atomic<bool> statement_timed_out_ = false;
  Duration lock_timeout_{};
};

}  // namespace colonnade::node
