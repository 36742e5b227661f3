#pragma once

#include "base/result.h"
#include "node/cluster/request_context.h"

namespace colonnade::node {

// Counts SQL that has ended, with its commit, and logs it if it was slow.
void RecordStatements(const RequestContext& request, Duration taken,
                      const Result<Response>& outcome);
void RecordLoad(Duration taken, const Result<Response>& outcome);

}  // namespace colonnade::node
