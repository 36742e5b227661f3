#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "base/ids.h"
#include "base/vector/batch.h"
#include "catalog/table.h"

namespace colonnade::tablet {

class Segment;

// A small write, as the memstore holds it.
struct RowBatch {
  std::vector<ColumnId> column_ids;
  Batch batch;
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
};

// All the rows of a table at one version. Immutable, so any thread may scan it.
struct TableSnapshot {
  std::shared_ptr<const catalog::Table> table;
  std::vector<OpenPart> parts;  // In scan order.
};

}  // namespace colonnade::tablet
