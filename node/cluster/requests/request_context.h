#pragma once

#include "base/memory_account.h"
#include "base/result.h"
#include "base/runtime/runtime.h"
#include "node/cluster/control/consensus.h"
#include "node/cluster/data/data_plane.h"
#include "node/cluster/data/patience.h"
#include "node/cluster/request.h"
#include "sql/session.h"

namespace colonnade::node {

// What one request works with, and when it must stop.
class RequestContext {
 public:
  RequestContext(Runtime node_runtime, Consensus& node_consensus, DataPlane& node_data,
                 MemoryAccount& node_memory, RequestOptions request_options);

  // Fails if the request is malformed in a way that needs no catalog to see.
  Status CheckOptions() const;
  // kQueryCanceled once the client has gone or the time is up.
  Status CheckNotStopped() const;
  Result<sql::Session> NewSession(const catalog::Catalog& catalog);

  Runtime runtime;
  Consensus& consensus;
  DataPlane& data;
  MemoryAccount memory;
  const RequestOptions options;
  const Patience patience;

 private:
  Timer timeout_;
};

}  // namespace colonnade::node
