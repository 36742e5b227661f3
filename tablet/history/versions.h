#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "base/ids.h"
#include "base/result.h"
#include "catalog/table.h"
#include "tablet/table_snapshot.h"

// Which rows of a manifest's parts count at a version. The parts are of any content and any
// tablets, with nothing skipped yet. All of these may read the disk.
namespace colonnade::tablet {

inline constexpr Version kLatestVersion = INT64_MAX;

// Of parts whose marks have been applied: it keeps those that have rows to show, in scan order.
TableSnapshot SnapshotOf(std::shared_ptr<const catalog::Table> table, std::vector<OpenPart> parts);

// The rows that were live at the version. Past parts of no later version may be left out.
Result<TableSnapshot> RowsAt(std::shared_ptr<const catalog::Table> table,
                             std::vector<OpenPart> parts, Version version = kLatestVersion);

// The net effect of some commits. A row that came and went within them is in neither.
struct TableChanges {
  TableSnapshot added;    // Live now, and not before.
  TableSnapshot removed;  // Live before, and not now.
};

// Parts of no later version may be left out, but for the rows of a tablet with later marks.
Result<TableChanges> ChangesAfter(std::shared_ptr<const catalog::Table> table,
                                  std::vector<OpenPart> parts, Version after);

// Whether every row that a transaction's marks delete is in the snapshot, its own rows aside.
Result<bool> AreMarkedRowsLive(const TableSnapshot& snapshot, std::span<const OpenPart> marks);

}  // namespace colonnade::tablet
