#pragma once

#include "base/async/task.h"
#include "base/result.h"
#include "catalog/catalog.h"
#include "node/cluster/request_context.h"
#include "sql/statement.h"

namespace colonnade::node {

// Before binding, whose errors and constant expressions could already tell or do something: the
// user still exists, and may have the session's role and database.
Status CheckSession(const RequestContext& request, const catalog::Catalog& catalog,
                    const sql::Session& session);

// The one check between binding a statement and carrying it out. `catalog` is the one that it was
// bound with, and what has been taken away since then counts too. It also completes the statement:
// passwords are hashed, and new objects get their owner. `catalog` may have a transaction's own
// changes, and so a later version than its snapshot.
Task<Status> Authorize(RequestContext& request, const catalog::Catalog& catalog,
                       Version snapshot_version, const sql::Session& session,
                       sql::Statement& statement);

// The same for a load, before any of its file is read.
Task<Status> Authorize(RequestContext& request, const catalog::Catalog& catalog,
                       const sql::Session& session, const LoadRequest& load);

}  // namespace colonnade::node
