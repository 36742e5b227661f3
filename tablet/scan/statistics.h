#pragma once

#include <cstdint>

#include "base/ids.h"
#include "base/types/value.h"
#include "tablet/segment/distinct_sketch.h"
#include "tablet/table_snapshot.h"

namespace colonnade::tablet {

struct ColumnStatistics {
  uint64_t rows = 0;
  uint64_t nulls = 0;     // An estimate once rows are deleted, but zero only if there is none.
  uint64_t distinct = 0;  // An estimate, within about a tenth, that leaves out NULL.
  // No value lies outside these. They are NULL if there is no value, or no short bound is known.
  Value min;
  Value max;
  DistinctSketch sketch;  // Behind `distinct`, for combining the statistics of several snapshots.
};

// Exact, and without reading the disk.
uint64_t CountRows(const TableSnapshot& snapshot);

// From footers and the memstore, without reading the disk.
ColumnStatistics GatherStatistics(const TableSnapshot& snapshot, ColumnId column);

}  // namespace colonnade::tablet
