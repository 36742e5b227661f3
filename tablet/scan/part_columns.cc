#include "tablet/scan/part_columns.h"

#include <algorithm>
#include <numeric>

#include "tablet/segment/segment.h"

namespace colonnade::tablet {

Type TypeOfColumn(const catalog::Table& table, ColumnId column) {
  if (column == catalog::kVersionColumn || column == catalog::kRowIdColumn) return TypeId::kBigint;
  const std::optional<size_t> position = table.FindColumn(column);
  CHECK(position.has_value());
  return table.columns[*position].type;
}

uint64_t CountRows(const OpenPart& part) {
  return part.segment != nullptr ? part.segment->rows() : part.rows->batch.rows;
}

Vector ImpliedColumn(const OpenPart& part, ColumnId column, Type type, uint64_t first_row,
                     size_t rows) {
  if (column == catalog::kVersionColumn) return Vector::Constant(Value::Bigint(part.version), rows);
  if (column != catalog::kRowIdColumn) return Vector::Constant(Value::Null(type), rows);
  Vector ids = Vector::Allocate(type, rows);
  int64_t* values = ids.mutable_values<int64_t>();
  std::iota(values, values + rows, part.first_row_id + first_row);
  return ids;
}

Zone ImpliedZone(const OpenPart& part, ColumnId column, uint64_t first_row, size_t rows) {
  const auto between = [&](uint64_t min, uint64_t max) {
    return Zone{.rows = rows, .min = Value::Bigint(min).bytes(), .max = Value::Bigint(max).bytes()};
  };
  if (column == catalog::kVersionColumn) return between(part.version, part.version);
  if (column != catalog::kRowIdColumn) return {.rows = rows, .nulls = rows};
  return between(part.first_row_id + first_row, part.first_row_id + first_row + rows - 1);
}

Vector BatchColumn(const OpenPart& part, ColumnId column, Type type) {
  const auto& [ids, batch] = *part.rows;
  const auto found = std::ranges::find(ids, column);
  if (found == ids.end()) return ImpliedColumn(part, column, type, 0, batch.rows);
  return batch.columns[found - ids.begin()].WithType(type);
}

}  // namespace colonnade::tablet
