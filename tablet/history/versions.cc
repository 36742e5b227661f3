#include "tablet/history/versions.h"

#include <algorithm>
#include <array>
#include <iterator>
#include <utility>

#include "tablet/history/tablet_parts.h"
#include "tablet/integers.h"
#include "tablet/marks/marks.h"
#include "tablet/scan/part_scan.h"
#include "tablet/scan/row_set.h"

namespace colonnade::tablet {
namespace {

using catalog::kEndVersionColumn;
using catalog::kVersionColumn;

IntegerBounds Through(Version version) { return {.high = static_cast<int64_t>(version)}; }
IntegerBounds After(Version version) { return {.low = static_cast<int64_t>(version) + 1}; }

// Skips the rows that are not in the set as well.
void KeepOnly(OpenPart& part, const RowSet& kept) {
  part.skipped =
      std::make_shared<const RowSet>(kept.Complement(CountRows(part), part.skipped.get()));
}

Status KeepBetween(OpenPart& part, ColumnId column, IntegerBounds wanted) {
  const IntegerBounds stored = BoundsOf(part, column);
  if (wanted.Covers(stored)) return Ok();
  std::vector<uint32_t> positions;
  if (wanted.Overlaps(stored)) {
    TRY(ScanPart(part, std::array{ScanColumn{kPositionColumn}}, {Between(column, wanted)},
                 [&](const Batch& rows) {
                   std::ranges::copy(IntegersOf(rows.columns[0]), std::back_inserter(positions));
                   return Ok();
                 }));
  }
  RowSet kept;
  kept.Add(positions);
  KeepOnly(part, kept);
  return Ok();
}

std::vector<OpenPart*> WithVisibleRows(std::vector<OpenPart*> parts) {
  std::erase_if(parts, [](const OpenPart* part) { return CountVisibleRows(*part) == 0; });
  return parts;
}

std::vector<const OpenPart*> LaterThan(Version version, std::vector<const OpenPart*> parts) {
  std::erase_if(parts, [&](const OpenPart* part) { return part->version <= version; });
  return parts;
}

// Leaves the rows that were written within `born` and were still there after `outlived`.
Status KeepSurvivors(std::span<OpenPart> parts, IntegerBounds born, Version outlived) {
  for (const auto& [id, tablet] : GroupByTablet(parts)) {
    for (OpenPart* part : tablet.rows) TRY(KeepBetween(*part, kVersionColumn, born));
    const Version unborn = std::max<int64_t>(born.low, 1) - 1;
    TRY(ApplyMarks(LaterThan(unborn, tablet.marks), Through(outlived),
                   WithVisibleRows(tablet.rows)));
    for (OpenPart* part : tablet.past) {
      if (part->version <= outlived) {
        KeepOnly(*part, {});
        continue;
      }
      TRY(KeepBetween(*part, kEndVersionColumn, After(outlived)));
      TRY(KeepBetween(*part, kVersionColumn, born));
    }
  }
  return Ok();
}

// Leaves the rows that were live at the version, and were deleted later.
Status KeepRemoved(std::span<OpenPart> parts, Version after) {
  for (const auto& [id, tablet] : GroupByTablet(parts)) {
    TRY(ApplyMarks(LaterThan(after, tablet.marks), After(after), tablet.rows));
    for (OpenPart* part : tablet.rows) {
      const std::shared_ptr<const RowSet> marked = std::exchange(part->skipped, nullptr);
      KeepOnly(*part, marked == nullptr ? RowSet() : *marked);
      if (marked != nullptr) TRY(KeepBetween(*part, kVersionColumn, Through(after)));
    }
    for (OpenPart* part : tablet.past) {
      TRY(KeepBetween(*part, kEndVersionColumn, After(after)));
      TRY(KeepBetween(*part, kVersionColumn, Through(after)));
    }
  }
  return Ok();
}

}  // namespace

TableSnapshot SnapshotOf(std::shared_ptr<const catalog::Table> table, std::vector<OpenPart> parts) {
  std::erase_if(parts, [](const OpenPart& part) {
    return part.content == catalog::PartContent::kMarks || CountVisibleRows(part) == 0;
  });
  // Nothing promises an order, but people expect to see rows as they were written.
  const auto age = [](const OpenPart& part) { return std::pair(part.version, part.id); };
  if (!std::ranges::is_sorted(parts, {}, age)) std::ranges::stable_sort(parts, {}, age);
  return {std::move(table), std::move(parts)};
}

Result<TableSnapshot> RowsAt(std::shared_ptr<const catalog::Table> table,
                             std::vector<OpenPart> parts, Version version) {
  TRY(KeepSurvivors(parts, Through(version), version));
  return SnapshotOf(std::move(table), std::move(parts));
}

Result<TableChanges> ChangesAfter(std::shared_ptr<const catalog::Table> table,
                                  std::vector<OpenPart> parts, Version after) {
  std::vector<OpenPart> added;
  std::ranges::copy_if(parts, std::back_inserter(added),
                       [&](const OpenPart& part) { return part.version > after; });
  TRY(KeepSurvivors(added, After(after), kLatestVersion));
  TRY(KeepRemoved(parts, after));
  return TableChanges{SnapshotOf(table, std::move(added)), SnapshotOf(table, std::move(parts))};
}

Result<bool> AreMarkedRowsLive(const TableSnapshot& snapshot, std::span<const OpenPart> marks) {
  size_t missing = 0;
  for (const OpenPart& part : marks) {
    // From here, the marks on the transaction's own rows stay negative.
    OpenPart unplaced = part;
    unplaced.first_row_id = 0;
    const std::array<const OpenPart*, 1> only = {&unplaced};
    TRY(ReadMarks(only, {}, {}, [&](std::span<const Mark> some) -> Status {
      missing += std::ranges::count_if(some, [](const Mark& mark) { return mark.row >= 0; });
      for (const OpenPart& rows : snapshot.parts) {
        if (rows.tablet != part.tablet) continue;
        for (const uint32_t position : TRY(FindMarkedRows(rows, some))) {
          missing -= rows.skipped == nullptr || !rows.skipped->Contains(position);
        }
      }
      return Ok();
    }));
    if (missing > 0) return false;
  }
  return true;
}

}  // namespace colonnade::tablet
