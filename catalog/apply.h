#pragma once

#include <cstdint>
#include <vector>

#include "base/ids.h"
#include "base/result.h"
#include "catalog/catalog.h"

namespace colonnade::catalog {

namespace pb {
class Change;
class Edit;
}  // namespace pb

// Applies the log entry at `index`, the same way on the leader, a follower and a restart. An entry
// that is not the catalog's, such as Raft's own, is applied as an empty edit. How a commit fared
// is left in its writer's outcomes.
void Apply(Catalog& catalog, Version index, const pb::Edit& edit);

// Applies an entry that says who the members are. The writers of those who leave are fenced.
void ApplyMembers(Catalog& catalog, Version index, const std::vector<Member>& members,
                  uint32_t feature_level);

// One change of a commit. A transaction also applies its changes to a copy of its snapshot, to see
// its own work. After an error the catalog may be half changed.
Status ApplyChange(Catalog& catalog, const pb::Change& change);

}  // namespace colonnade::catalog
