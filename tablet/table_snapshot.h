#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "base/ids.h"
#include "base/vector/batch.h"
#include "catalog/manifest.h"
#include "catalog/table.h"

namespace colonnade::tablet {

class BatchIndexes;
class RowSet;
class Segment;

// A small write, as the memstore holds it.
struct RowBatch {
  std::vector<ColumnId> column_ids;
  Batch batch;
  std::shared_ptr<BatchIndexes> indexes;  // If null, each lookup of a key reads all the rows.
};

// A manifest's part, opened for reading. Holding it keeps its file from being deleted.
struct OpenPart {
  // Exactly one of these two is set.
  std::shared_ptr<const Segment> segment;
  std::shared_ptr<const RowBatch> rows;

  TabletId tablet{};
  // The hidden columns, for a part that does not store them.
  Version version = 0;
  uint64_t first_row_id = 0;

  catalog::PartId id;
  catalog::PartContent content = catalog::PartContent::kRows;
  // Rows that are not in the snapshot, such as deleted ones. Null if there are none.
  std::shared_ptr<const RowSet> skipped;
};

// Rows of a table at one version, with its marks already applied. Immutable, so any thread may scan
// it.
struct TableSnapshot {
  std::shared_ptr<const catalog::Table> table;
  std::vector<OpenPart> parts;  // In scan order.
};

}  // namespace colonnade::tablet
