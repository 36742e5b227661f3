#pragma once

#include <cstdint>

#include "base/async/task.h"
#include "base/result.h"
#include "node/cluster/connection.h"
#include "node/cluster/request_context.h"
#include "node/cluster/requests/session_state.h"

namespace colonnade::node {

struct ScriptRules {
  // As over HTTP: the script is part of one transaction at most, and only its last statement
  // answers, with the notices of all.
  bool is_request = false;
  uint64_t fingerprint = 0;  // For the request's label.
};

// Runs statements in a session. A transaction that begins in the script is run again after a
// conflict, as long as the client has seen nothing of it. After an error the session has failed.
Task<Result<Response>> RunScript(RequestContext& request, SessionState& state, const Script& script,
                                 ScriptRules rules, ResultSink& sink);

// Commits the session's transaction, which ends either way.
Task<Result<Response>> CommitSession(RequestContext& request, SessionState& state,
                                     Response response = {}, uint64_t fingerprint = 0);

}  // namespace colonnade::node
