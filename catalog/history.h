#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "base/result.h"
#include "catalog/catalog.h"

namespace colonnade::catalog {

// kSnapshotTooOld behind the horizon, and kInvalidParameterValue for a version yet to come.
Status CheckReadable(const Catalog& catalog, ObjectId table, Version version);

// The definition that held at a readable version. Null if the table did not exist then.
std::shared_ptr<const Table> TableAt(const Catalog& catalog, ObjectId table, Version version);

// The table's kept definitions, from the oldest. Several may end at one version.
std::vector<const PastTable*> PastOf(const Catalog& catalog, ObjectId table);

// The version that was current at that time. Beyond the latest 100,000 commits it may be one from
// up to a second earlier. kSnapshotTooOld if that is behind the horizon.
Result<Version> VersionAt(const Catalog& catalog, int64_t time_micros);

// The tablet's table, with the dropped columns that a kept definition can still read. A flush or
// merge must carry them all.
std::shared_ptr<const Table> StoredTable(const Catalog& catalog, const Tablet& tablet);

// The change that forgets what `history_retention` no longer covers has this version, or zero if
// there is nothing to forget.
Version NextHorizon(const Catalog& catalog, int64_t now_micros);

}  // namespace colonnade::catalog
