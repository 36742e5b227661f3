#pragma once

#include <cstddef>
#include <optional>

#include "base/sqlstate.h"
#include "catalog/catalog.h"

// Conflicts between transactions. Apply decides them, and a coordinator can ask its own catalog
// first, to spare a round or to find which of several writes is at fault.
namespace colonnade::catalog {

namespace pb {
class Guard;
}

// A guard with more hashes than this must say `wrote_unlisted` or `read_all` instead.
inline constexpr size_t kMaxGuardHashes = 4096;

// Why the transaction cannot commit now, if it cannot:
//   kSerializationFailure  a later commit wrote one of its hashes, or changed what it read whole;
//   kSnapshotTooOld        the catalog cannot tell, so the coordinator must compare the data;
//   kLockNotAvailable      another transaction has an intent on the table.
std::optional<SqlState> CheckGuard(const Catalog& catalog, const pb::Guard& guard,
                                   TransactionId transaction);

// The intent in force on the table, or null.
const Intent* FindIntent(const Catalog& catalog, ObjectId table);

// When the table's rows or definition last changed. Flushes and merges do not count.
Version ChangedAt(const Catalog& catalog, ObjectId table);

}  // namespace colonnade::catalog
