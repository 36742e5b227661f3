#pragma once

#include <memory>

#include "base/async/task.h"
#include "base/result.h"
#include "base/runtime/runtime.h"
#include "catalog/catalog.h"
#include "node/cluster/connection.h"
#include "node/cluster/options.h"
#include "node/cluster/request.h"
#include "node/cluster/status.h"

namespace colonnade::node {

struct Services;

// A whole database node behind the seams: what the program serves and the simulator runs. Event
// loop only. Destroy it after the pools have stopped and after the tasks that call it.
//
// An error from a request means that it wrote nothing, except kOutcomeUnknown. kUnavailable is
// worth another try, and kSerializationFailure is a conflict. A label that is reused for other
// content is kUniqueViolation.
class Node {
 public:
  // Recovers from the disk, blocking, and begins to take part in the cluster.
  static Result<std::unique_ptr<Node>> Start(Runtime runtime, NodeOptions options);
  virtual ~Node() = default;

  virtual Task<Result<Response>> Execute(SqlRequest request, ResultSink& sink) = 0;
  virtual Task<Result<Response>> Load(LoadRequest request, sql::ByteSource& file) = 0;
  // Of the options, it uses the database and the login. `session` has the settings to start with.
  virtual Task<Result<std::unique_ptr<Connection>>> Connect(RequestOptions options,
                                                            sql::Session session) = 0;

  virtual NodeStatus status() const = 0;
  virtual catalog::CatalogPtr catalog() const = 0;
  virtual Services& services() = 0;
  // Succeeds if strict reads and writes can be served now, and otherwise says why not.
  virtual Task<Status> CheckReady() = 0;

  // Before a clean stop: hands leadership over, within a short time.
  virtual Task<> PrepareToStop() = 0;
};

}  // namespace colonnade::node
