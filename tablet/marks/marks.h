#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "base/callback.h"
#include "base/ids.h"
#include "base/result.h"
#include "base/vector/batch.h"
#include "tablet/scan/filter.h"
#include "tablet/scan/part_columns.h"
#include "tablet/table_snapshot.h"

// Reading the marks of one tablet, and finding their rows. All that take parts may read the disk.
namespace colonnade::tablet {

struct Mark {
  int64_t row = 0;  // Its id.
  Version version = 0;
  std::optional<int64_t> change;
};

// One of kMarkedRowColumn, kVersionColumn and kChangeColumn.
Vector MarkColumn(std::span<const Mark> marks, ColumnId column);

// Gets marks in the order of their rows, a bounded number at a time.
using MarkVisitor = Callback<Status(std::span<const Mark>)>;

// The marks that pass the filters, on hidden columns other than kMarkedRowColumn. Those whose rows
// lie outside `rows` may be left out.
Status ReadMarks(std::span<const OpenPart* const> parts, const std::vector<ColumnFilter>& filters,
                 IntegerBounds rows, const MarkVisitor& visit);

// The rising positions of the rows, skipped or not, that the marks name. Those are in row order.
Result<std::vector<uint32_t>> FindMarkedRows(const OpenPart& part, std::span<const Mark> marks);
// The mark on a row that has one.
const Mark& MarkOn(std::span<const Mark> marks, int64_t row);

// The positions rise.
void SkipRows(OpenPart& part, std::span<const uint32_t> positions);

// Makes the targets skip the rows that were deleted at these versions.
Status ApplyMarks(std::span<const OpenPart* const> marks, IntegerBounds versions,
                  std::span<OpenPart* const> targets);

// The ids of all the parts' rows lie within these.
IntegerBounds RowIdsOf(std::span<const OpenPart* const> parts);

}  // namespace colonnade::tablet
