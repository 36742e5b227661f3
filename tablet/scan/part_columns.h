#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "base/ids.h"
#include "base/result.h"
#include "base/types/type.h"
#include "base/vector/batch.h"
#include "base/vector/vector.h"
#include "catalog/table.h"
#include "tablet/segment/zone.h"
#include "tablet/table_snapshot.h"

namespace colonnade::tablet {

// A hidden column for this room's own use: the row's position in its part.
inline constexpr ColumnId kPositionColumn = catalog::kFirstHiddenColumn;

// The default is for a hidden column. It must not outlive the table.
struct ScanColumn {
  ColumnId id{};
  Type type = TypeId::kBigint;
  const std::string* missing_value = nullptr;
};

// The table's own columns, or hidden ones.
ScanColumn ColumnOf(const catalog::Table& table, ColumnId column);
std::vector<ScanColumn> ColumnsOf(const catalog::Table& table, std::span<const ColumnId> columns);
std::vector<ColumnId> AllColumnIds(const catalog::Table& table);

// Skipped rows are among the first, and not among the second.
uint64_t CountRows(const OpenPart& part);
uint64_t CountVisibleRows(const OpenPart& part);

bool StoresColumn(const OpenPart& part, ColumnId column);
// Scans take it for granted that the part stores values as the table's types do.
Status CheckStoredTypes(const OpenPart& part, const catalog::Table& table);

// Some rows of a column that the part does not store.
Vector ImpliedColumn(const OpenPart& part, const ScanColumn& column, uint64_t first_row,
                     size_t rows);
Zone ImpliedZone(const OpenPart& part, const ScanColumn& column, uint64_t first_row, size_t rows);

// Any column of a part that is a batch.
Vector BatchColumn(const OpenPart& part, const ScanColumn& column);

struct IntegerBounds {
  bool Overlaps(IntegerBounds other) const { return low <= other.high && other.low <= high; }
  bool Covers(IntegerBounds other) const { return low <= other.low && other.high <= high; }

  int64_t low = INT64_MIN;
  int64_t high = INT64_MAX;
};

// Of a hidden column that has no NULLs, without reading the disk.
IntegerBounds BoundsOf(const OpenPart& part, ColumnId column);

// The rows at these positions, which are at least one and do not fall. It may read the disk.
Result<Batch> ReadRows(const OpenPart& part, std::span<const ScanColumn> columns,
                       std::span<const uint32_t> positions);

}  // namespace colonnade::tablet
