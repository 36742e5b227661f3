#pragma once

#include <span>

#include "base/async/task.h"
#include "base/result.h"
#include "catalog/catalog.h"
#include "node/cluster/services.h"
#include "tablet/table_snapshot.h"

// A worker's own catalog may be behind the coordinator's snapshot or ahead of it, and never has a
// transaction's own changes. So it is sent the definitions and manifests that it is to use.
namespace colonnade::node {

namespace pb {
class TableExcerpt;
}

// These two are safe from any thread.
pb::TableExcerpt ExcerptToRead(const catalog::Catalog& catalog, const catalog::Table& table,
                               std::span<const TabletId> tablets, Version as_of);
// With the replicas of all its tablets, and no parts.
pb::TableExcerpt ExcerptToAppendTo(const catalog::Catalog& catalog, ObjectId table);

// A catalog with just that table.
Task<Result<catalog::Catalog>> ReadExcerpt(Services& services, const pb::TableExcerpt& excerpt);
Task<Result<tablet::TableSnapshot>> OpenExcerpt(Services& services,
                                                const pb::TableExcerpt& excerpt);

}  // namespace colonnade::node
