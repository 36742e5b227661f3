#include "tablet/scan/statistics.h"

#include <algorithm>
#include <span>
#include <vector>

#include "base/types/composite.h"
#include "base/vector/hash.h"
#include "tablet/scan/part_columns.h"
#include "tablet/segment/footer.h"
#include "tablet/segment/segment.h"

namespace colonnade::tablet {

uint64_t CountRows(const TableSnapshot& snapshot) {
  uint64_t rows = 0;
  for (const OpenPart& part : snapshot.parts) rows += CountRows(part);
  return rows;
}

ColumnStatistics GatherStatistics(const TableSnapshot& snapshot, ColumnId column) {
  const Type type = TypeOfColumn(*snapshot.table, column);
  Zone zone;
  DistinctSketch sketch;
  std::vector<Vector> unflushed;
  for (const OpenPart& part : snapshot.parts) {
    if (part.segment == nullptr) {
      unflushed.push_back(BatchColumn(part, column, type));
    } else if (const auto position = part.segment->footer().FindColumn(column)) {
      const ColumnInfo& info = part.segment->footer().columns[*position];
      zone.Merge(info.zone, type);
      sketch.Merge(info.distinct);
    } else {
      zone.Merge(ImpliedZone(part, column, 0, CountRows(part)), type);
      if (column == catalog::kVersionColumn) sketch.Add(HashInteger(part.version));
    }
  }
  if (!unflushed.empty()) {
    const Summary summary = Summarize(Concatenate(type, unflushed));
    zone.Merge(summary.zone, type);
    for (const uint64_t hash : summary.hash_span()) sketch.Add(hash);
  }
  const uint64_t values = zone.rows - zone.nulls;
  const uint64_t distinct = column == catalog::kRowIdColumn ? values : sketch.Estimate();
  return {.rows = zone.rows,
          .nulls = zone.nulls,
          .distinct = std::min(std::max<uint64_t>(distinct, 1), values),
          .min = ValueOf(type, zone.min),
          .max = ValueOf(type, zone.max)};
}

}  // namespace colonnade::tablet
