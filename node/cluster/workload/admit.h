#pragma once

#include "base/async/task.h"
#include "base/result.h"
#include "node/cluster/requests/request_context.h"
#include "sql/statement.h"

namespace colonnade::node {

// A statement's place among those that the node is running, which it keeps while this lives.
class Admitted {
 public:
  // The rows that it returned or changed. Not called if the node stops first.
  void Finish(const Result<uint64_t>&) {}
};

// Called for each statement, once it is bound and allowed, and before it is carried out. A load
// has no statement.
inline Task<Result<Admitted>> Admit(RequestContext& request, const sql::Session&,
                                    const sql::Statement*) {
  CO_TRY(request.CheckNotStopped());
  co_return Admitted();
}

}  // namespace colonnade::node
