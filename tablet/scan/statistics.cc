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
  for (const OpenPart& part : snapshot.parts) rows += CountVisibleRows(part);
  return rows;
}

ColumnStatistics GatherStatistics(const TableSnapshot& snapshot, ColumnId column) {
  const ScanColumn source = ColumnOf(*snapshot.table, column);
  const Type type = source.type;
  Zone zone;
  DistinctSketch sketch;
  std::vector<Vector> unflushed;
  for (const OpenPart& part : snapshot.parts) {
    if (CountVisibleRows(part) == 0) continue;
    if (part.segment == nullptr) {
      unflushed.push_back(BatchColumn(part, source));
    } else if (const auto position = part.segment->footer().FindColumn(column)) {
      const ColumnInfo& info = part.segment->footer().columns[*position];
      zone.Merge(info.zone, type);
      sketch.Merge(info.distinct);
    } else {
      const Zone implied = ImpliedZone(part, source, 0, CountRows(part));
      zone.Merge(implied, type);
      if (implied.min) sketch.Add(HashValue(ValueOf(type, implied.min)));
    }
  }
  if (!unflushed.empty()) {
    const Summary summary = Summarize(Concatenate(type, unflushed));
    zone.Merge(summary.zone, type);
    for (const uint64_t hash : summary.hash_span()) sketch.Add(hash);
  }
  // Footers count the deleted rows too.
  const uint64_t rows = CountRows(snapshot);
  const uint64_t nulls =
      rows == 0 ? 0 : (static_cast<UInt128>(zone.nulls) * rows + zone.rows - 1) / zone.rows;
  const uint64_t values = zone.has_values() ? std::max<uint64_t>(rows - nulls, 1) : 0;
  const uint64_t distinct = column == catalog::kRowIdColumn ? values : sketch.Estimate();
  return {.rows = rows,
          .nulls = nulls,
          .distinct = std::min(std::max<uint64_t>(distinct, 1), values),
          .min = ValueOf(type, zone.min),
          .max = ValueOf(type, zone.max),
          .sketch = sketch};
}

}  // namespace colonnade::tablet
