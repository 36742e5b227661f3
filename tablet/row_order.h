#pragma once

#include "base/vector/batch.h"
#include "catalog/table.h"

namespace colonnade::tablet {

// By the table's sort key, if it has one: ascending, NULLs last, and equal rows as they were.
// The batch's first columns are the table's, in order.
Batch SortRows(const catalog::Table& table, Batch batch);

}  // namespace colonnade::tablet
