#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "base/ids.h"
#include "base/result.h"
#include "catalog/catalog.h"
#include "node/cluster/transactions/transaction.h"
#include "tablet/repair/cluster_view.h"

// The changes that make a backup's objects again. These are slow, and may run on any one thread.
namespace colonnade::node::backup {

// What each saved object has become.
using NewIds = std::map<ObjectId, ObjectId>;

struct Restoring {
  Transaction& transaction;
  const catalog::Catalog& saved;
  std::string new_name;  // Of the one database, or empty if all keep theirs.
  std::vector<std::string>& warnings;
};

// A database may be restored only if it is absent or empty, so that nothing is ever overwritten.
Status CheckDatabasesAreFree(const Restoring& job);

// At most this many ids, which the caller reserves, go to new objects and tablets.
uint32_t CountIdsNeeded(const catalog::Catalog& saved);
// Leaves the tables empty, and open to writes.
Result<NewIds> RestoreDefinitions(const Restoring& job, const tablet::ClusterView& view,
                                  uint64_t first_id);
// Makes read-only the tables that were.
Status RestoreSeals(const Restoring& job, const NewIds& ids);
// Those that this cluster has not set itself.
Status RestoreSettings(const Restoring& job);

}  // namespace colonnade::node::backup
