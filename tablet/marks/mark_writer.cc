#include "tablet/marks/mark_writer.h"

#include <algorithm>
#include <utility>

#include "tablet/new_part.h"
#include "tablet/segment/segment_builder.h"
#include "tablet/table_snapshot.h"

namespace colonnade::tablet {
namespace {

constexpr size_t kMarksInPart = size_t{1} << 19;
constexpr size_t kMostPendingMarks = 4 * kMarksInPart;  // Of all tablets together.

}  // namespace

MarkWriter::MarkWriter(catalog::Catalog snapshot, catalog::Catalog overlay,
                       TableWriter::PartHandler on_part, Version stored_version)
    : snapshot_(std::move(snapshot)),
      overlay_(std::move(overlay)),
      on_part_(std::move(on_part)),
      stored_version_(stored_version) {}

void MarkWriter::Append(const Batch& rows) {
  if (rows.rows == 0) return;
  const auto tablets = rows.columns[0].view<int64_t>();
  const auto ids = rows.columns[1].view<int64_t>();
  const bool has_changes = rows.columns.size() > 2;
  const auto changes = rows.columns.back().view<int64_t>();

  const std::lock_guard lock(mutex_);
  TabletMarks* marks = nullptr;
  for (size_t row = 0; row < rows.rows; ++row) {
    const auto tablet = static_cast<TabletId>(tablets[row]);
    if (row == 0 || tablets[row] != tablets[row - 1]) marks = &tablets_[tablet];
    Mark& mark = marks->pending.emplace_back(Mark{ids[row], stored_version_});
    if (has_changes && !changes.is_null(row)) mark.change = changes[row];
    ++pending_;
    if (marks->pending.size() == kMarksInPart) HandOver(tablet, *marks);
  }
  while (pending_ > kMostPendingMarks) {
    auto& [tablet, most] = *std::ranges::max_element(
        tablets_, {}, [](const auto& entry) { return entry.second.pending.size(); });
    HandOver(tablet, most);
  }
}

void MarkWriter::Finish() {
  const std::lock_guard lock(mutex_);
  for (auto& [tablet, marks] : tablets_) {
    if (!marks.pending.empty()) HandOver(tablet, marks);
  }
}

void MarkWriter::HandOver(TabletId tablet, TabletMarks& tablet_marks) {
  std::vector<Mark> marks = std::exchange(tablet_marks.pending, {});
  pending_ -= marks.size();
  const catalog::Tablet* before = snapshot_.FindTablet(tablet);
  const int64_t first_own_row = before == nullptr ? 0 : before->next_row_id;
  const int64_t own_place = overlay_.tablets.at(tablet)->next_row_id + tablet_marks.handed_over;
  tablet_marks.handed_over += marks.size();
  for (Mark& mark : marks) mark.row -= mark.row >= first_own_row ? own_place : 0;
  std::ranges::sort(marks, {}, &Mark::row);

  RowBatch rows = {.column_ids = {catalog::kMarkedRowColumn}, .batch = {.rows = marks.size()}};
  if (stored_version_ != 0) rows.column_ids.push_back(catalog::kVersionColumn);
  if (std::ranges::any_of(marks, [](const Mark& mark) { return mark.change.has_value(); })) {
    rows.column_ids.push_back(catalog::kChangeColumn);
  }
  for (const ColumnId id : rows.column_ids) rows.batch.columns.push_back(MarkColumn(marks, id));
  if (rows.batch.EstimateBytes() < kMaxBatchPartBytes) {
    return on_part_(MakePart(tablet, catalog::PartContent::kMarks, rows));
  }
  const SegmentSchema schema = SegmentSchema::Of({}, rows.column_ids);
  SegmentBuilder builder(schema);
  for (EncodedRowGroup& group : EncodeRowGroups(schema, rows.batch)) builder.Add(std::move(group));
  on_part_(MakePart(tablet, catalog::PartContent::kMarks, builder));
}

}  // namespace colonnade::tablet
