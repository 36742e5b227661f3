#pragma once

#include <cstddef>
#include <cstdint>

#include "base/ids.h"
#include "base/vector/vector.h"
#include "tablet/segment/zone.h"
#include "tablet/table_snapshot.h"

namespace colonnade::tablet {

// Of one of the table's columns, or a hidden one.
Type TypeOfColumn(const catalog::Table& table, ColumnId column);

uint64_t CountRows(const OpenPart& part);

// Some rows of a column that the part does not store: a hidden one, or else NULLs.
Vector ImpliedColumn(const OpenPart& part, ColumnId column, Type type, uint64_t first_row,
                     size_t rows);
Zone ImpliedZone(const OpenPart& part, ColumnId column, uint64_t first_row, size_t rows);

// Any column of a part that is a batch.
Vector BatchColumn(const OpenPart& part, ColumnId column, Type type);

}  // namespace colonnade::tablet
