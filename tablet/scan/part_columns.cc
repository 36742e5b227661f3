#include "tablet/scan/part_columns.h"

#include <algorithm>
#include <numeric>
#include <optional>

#include "base/vector/compare.h"
#include "tablet/encoding/chunk.h"
#include "tablet/integers.h"
#include "tablet/scan/row_set.h"
#include "tablet/segment/footer.h"
#include "tablet/segment/segment.h"

namespace colonnade::tablet {
namespace {

// For a column that counts the rows: its value in the first.
std::optional<uint64_t> FirstNumber(const OpenPart& part, ColumnId column) {
  if (column == catalog::kRowIdColumn) return part.first_row_id;
  return column == kPositionColumn ? std::optional<uint64_t>(0) : std::nullopt;
}

Value ImpliedValue(const OpenPart& part, const ScanColumn& column) {
  if (column.id == catalog::kVersionColumn) return Value::Bigint(part.version);
  if (column.id == catalog::kTabletColumn) return Value::Bigint(Raw(part.tablet));
  if (column.missing_value == nullptr) return Value::Null(column.type);
  return Value::OfBytes(column.type, *column.missing_value);
}

Result<Vector> ReadStored(const Segment& segment, size_t column,
                          std::span<const uint32_t> positions) {
  const Footer& footer = segment.footer();
  std::vector<Vector> pieces;
  std::vector<uint32_t> rows;
  for (size_t next = 0; next < positions.size();) {
    const size_t group = footer.FindRowGroup(positions[next]);
    const RowGroupInfo& info = footer.row_groups[group];
    const size_t block = (positions[next] - info.first_row) / kBlockRows;
    const uint64_t first = info.first_row + block * kBlockRows;
    const uint64_t end = first + RowsInBlock(info.rows, block);
    rows.clear();
    while (next < positions.size() && positions[next] < end && rows.size() < kBlockRows) {
      rows.push_back(positions[next++] - first);
    }
    pieces.push_back(
        TRY(segment.ReadChunk(group, column))->Read(block, {rows.size(), rows.data()}));
  }
  return pieces.size() == 1 ? pieces[0] : Concatenate(footer.columns[column].type, pieces);
}

Result<Vector> ReadColumn(const OpenPart& part, const ScanColumn& column,
                          std::span<const uint32_t> positions) {
  if (StoresColumn(part, column.id)) {
    if (part.segment == nullptr) return BatchColumn(part, column).Gather(positions);
    const size_t place = *part.segment->footer().FindColumn(column.id);
    return TRY(ReadStored(*part.segment, place, positions)).WithType(column.type);
  }
  const std::optional<uint64_t> first = FirstNumber(part, column.id);
  if (!first) return Vector::Constant(ImpliedValue(part, column), positions.size());
  Vector numbers = Vector::Allocate(column.type, positions.size());
  std::ranges::transform(positions, numbers.mutable_values<int64_t>(),
                         [&](uint32_t position) { return *first + position; });
  return numbers;
}

}  // namespace

ScanColumn ColumnOf(const catalog::Table& table, ColumnId column) {
  if (column >= catalog::kFirstHiddenColumn) return {column};
  const std::optional<size_t> position = table.FindColumn(column);
  CHECK(position.has_value());
  const catalog::Column& found = table.columns[*position];
  return {column, found.type, found.missing_value ? &*found.missing_value : nullptr};
}

std::vector<ScanColumn> ColumnsOf(const catalog::Table& table, std::span<const ColumnId> columns) {
  std::vector<ScanColumn> found;
  found.reserve(columns.size());
  for (const ColumnId id : columns) found.push_back(ColumnOf(table, id));
  return found;
}

std::vector<ColumnId> AllColumnIds(const catalog::Table& table) {
  std::vector<ColumnId> ids;
  ids.reserve(table.columns.size());
  for (const catalog::Column& column : table.columns) ids.push_back(column.id);
  return ids;
}

uint64_t CountRows(const OpenPart& part) {
  return part.segment != nullptr ? part.segment->rows() : part.rows->batch.rows;
}

uint64_t CountVisibleRows(const OpenPart& part) {
  return CountRows(part) - (part.skipped == nullptr ? 0 : part.skipped->size());
}

bool StoresColumn(const OpenPart& part, ColumnId column) {
  if (part.segment != nullptr) return part.segment->footer().FindColumn(column).has_value();
  return std::ranges::find(part.rows->column_ids, column) != part.rows->column_ids.end();
}

Status CheckStoredTypes(const OpenPart& part, const catalog::Table& table) {
  const auto check = [&](ColumnId id, Type stored) -> Status {
    const bool is_read = id >= catalog::kFirstHiddenColumn || table.FindColumn(id);
    if (!is_read || stored.physical() == ColumnOf(table, id).type.physical()) return Ok();
    return Error(sqlstate::kDataCorrupted, "a part of \"{}\" has a column of the wrong type",
                 table.name);
  };
  if (part.segment != nullptr) {
    for (const ColumnInfo& column : part.segment->footer().columns)
      TRY(check(column.id, column.type));
    return Ok();
  }
  for (size_t i = 0; i < part.rows->column_ids.size(); ++i)
    TRY(check(part.rows->column_ids[i], part.rows->batch.columns[i].type()));
  return Ok();
}

Vector ImpliedColumn(const OpenPart& part, const ScanColumn& column, uint64_t first_row,
                     size_t rows) {
  const std::optional<uint64_t> first = FirstNumber(part, column.id);
  if (!first) return Vector::Constant(ImpliedValue(part, column), rows);
  Vector numbers = Vector::Allocate(column.type, rows);
  int64_t* values = numbers.mutable_values<int64_t>();
  std::iota(values, values + rows, *first + first_row);
  return numbers;
}

Zone ImpliedZone(const OpenPart& part, const ScanColumn& column, uint64_t first_row, size_t rows) {
  if (const std::optional<uint64_t> first = FirstNumber(part, column.id)) {
    return {.rows = rows,
            .min = Value::Bigint(*first + first_row).bytes(),
            .max = Value::Bigint(*first + first_row + rows - 1).bytes()};
  }
  const Value value = ImpliedValue(part, column);
  if (value.is_null()) return {.rows = rows, .nulls = rows};
  if (!IsComparable(column.type)) return {.rows = rows};
  return {.rows = rows, .min = value.bytes(), .max = value.bytes()};
}

Vector BatchColumn(const OpenPart& part, const ScanColumn& column) {
  const RowBatch& rows = *part.rows;
  const auto found = std::ranges::find(rows.column_ids, column.id);
  if (found == rows.column_ids.end()) return ImpliedColumn(part, column, 0, rows.batch.rows);
  return rows.batch.columns[found - rows.column_ids.begin()].WithType(column.type);
}

IntegerBounds BoundsOf(const OpenPart& part, ColumnId column) {
  Zone zone;
  if (!StoresColumn(part, column)) {
    if (const std::optional<uint64_t> first = FirstNumber(part, column)) {
      return {static_cast<int64_t>(*first), static_cast<int64_t>(*first + CountRows(part) - 1)};
    }
    zone = ImpliedZone(part, {column}, 0, CountRows(part));
  } else if (part.segment != nullptr) {
    zone = part.segment->footer().columns[*part.segment->footer().FindColumn(column)].zone;
  } else {
    zone = Summarize(BatchColumn(part, {column}).Flatten()).zone;
  }
  if (!zone.min || !zone.max) return {};
  return {IntegerOf(TypeId::kBigint, *zone.min), IntegerOf(TypeId::kBigint, *zone.max)};
}

Result<Batch> ReadRows(const OpenPart& part, std::span<const ScanColumn> columns,
                       std::span<const uint32_t> positions) {
  Batch rows = {.rows = positions.size()};
  rows.columns.reserve(columns.size());
  for (const ScanColumn& column : columns) {
    rows.columns.push_back(TRY(ReadColumn(part, column, positions)));
  }
  return rows;
}

}  // namespace colonnade::tablet
