#include "tablet/marks/marks.h"

#include <algorithm>
#include <array>
#include <memory>
#include <utility>

#include "tablet/scan/part_scan.h"
#include "tablet/scan/row_set.h"

namespace colonnade::tablet {

using catalog::kChangeColumn;
using catalog::kMarkedRowColumn;
using catalog::kRowIdColumn;
using catalog::kVersionColumn;

Vector MarkColumn(std::span<const Mark> marks, ColumnId column) {
  Vector values = Vector::Allocate(TypeId::kBigint, marks.size());
  int64_t* numbers = values.mutable_values<int64_t>();
  for (size_t i = 0; i < marks.size(); ++i) {
    const Mark& mark = marks[i];
    if (column != kChangeColumn) {
      numbers[i] = column == kVersionColumn ? static_cast<int64_t>(mark.version) : mark.row;
    } else if (mark.change) {
      numbers[i] = *mark.change;
    } else {
      values.SetNull(i);
    }
  }
  return values;
}

Status ReadMarks(std::span<const OpenPart* const> parts, const std::vector<ColumnFilter>& filters,
                 IntegerBounds rows, const MarkVisitor& visit) {
  constexpr size_t kMostAtOnce = size_t{1} << 20;
  const std::array<ScanColumn, 3> columns = {
      {{kMarkedRowColumn}, {kVersionColumn}, {kChangeColumn}}};
  std::vector<Mark> marks;
  const auto hand_over = [&]() -> Status {
    if (marks.empty()) return Ok();
    if (!std::ranges::is_sorted(marks, {}, &Mark::row)) std::ranges::sort(marks, {}, &Mark::row);
    TRY(visit(marks));
    marks.clear();
    return Ok();
  };
  for (const OpenPart* part : parts) {
    std::vector<ColumnFilter> wanted = filters;
    if (part->segment != nullptr && BoundsOf(*part, kMarkedRowColumn).low >= 0) {
      wanted.push_back(Between(kMarkedRowColumn, rows));
    }
    TRY(ScanPart(*part, columns, std::move(wanted), [&](const Batch& batch) {
      const auto ids = batch.columns[0].view<int64_t>();
      const auto versions = batch.columns[1].view<int64_t>();
      const auto changes = batch.columns[2].view<int64_t>();
      for (size_t i = 0; i < batch.rows; ++i) {
        marks.push_back({ids[i] + (ids[i] < 0 ? static_cast<int64_t>(part->first_row_id) : 0),
                         static_cast<Version>(versions[i]),
                         changes.is_null(i) ? std::nullopt : std::optional(changes[i])});
      }
      return marks.size() < kMostAtOnce ? Ok() : hand_over();
    }));
  }
  return hand_over();
}

Result<std::vector<uint32_t>> FindMarkedRows(const OpenPart& part, std::span<const Mark> marks) {
  const auto [low, high] = BoundsOf(part, kRowIdColumn);
  std::vector<int64_t> ids;
  for (auto mark = std::ranges::lower_bound(marks, low, {}, &Mark::row);
       mark != marks.end() && mark->row <= high; ++mark) {
    ids.push_back(mark->row);
  }
  return FindIntegers(part, {kRowIdColumn}, ids);
}

const Mark& MarkOn(std::span<const Mark> marks, int64_t row) {
  const auto found = std::ranges::lower_bound(marks, row, {}, &Mark::row);
  CHECK(found != marks.end() && found->row == row);
  return *found;
}

void SkipRows(OpenPart& part, std::span<const uint32_t> positions) {
  if (positions.empty()) return;
  RowSet skipped = part.skipped == nullptr ? RowSet() : *part.skipped;
  skipped.Add(positions);
  part.skipped = std::make_shared<const RowSet>(std::move(skipped));
}

IntegerBounds RowIdsOf(std::span<const OpenPart* const> parts) {
  IntegerBounds all = {INT64_MAX, INT64_MIN};
  for (const OpenPart* part : parts) {
    const IntegerBounds ids = BoundsOf(*part, kRowIdColumn);
    all = {std::min(all.low, ids.low), std::max(all.high, ids.high)};
  }
  return all;
}

Status ApplyMarks(std::span<const OpenPart* const> marks, IntegerBounds versions,
                  std::span<OpenPart* const> targets) {
  if (marks.empty() || targets.empty()) return Ok();
  return ReadMarks(marks, {Between(kVersionColumn, versions)},
                   RowIdsOf({targets.data(), targets.size()}),
                   [&](std::span<const Mark> some) -> Status {
                     for (OpenPart* part : targets)
                       SkipRows(*part, TRY(FindMarkedRows(*part, some)));
                     return Ok();
                   });
}

}  // namespace colonnade::tablet
