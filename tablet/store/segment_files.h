#pragma once

#include <string>
#include <utility>
#include <vector>

#include "base/result.h"
#include "base/runtime/disk.h"
#include "catalog/manifest.h"

// Where segments lie in a data directory: segments/TABLET_WRITER-SEQUENCE-ORDINAL.seg. A file gets
// that name only once it is whole and synced.
namespace colonnade::tablet {

std::string SegmentPath(TabletId tablet, catalog::PartId part);

// Blocks. Removes what interrupted writes left behind, and makes the listed names durable.
Result<std::vector<std::pair<TabletId, catalog::PartId>>> RecoverSegmentFiles(Disk& disk);

}  // namespace colonnade::tablet
