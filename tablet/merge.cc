#include "tablet/merge.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <memory>
#include <utility>

#include "tablet/history/tablet_parts.h"
#include "tablet/integers.h"
#include "tablet/marks/marks.h"
#include "tablet/pending_rows.h"
#include "tablet/row_order.h"
#include "tablet/scan/part_scan.h"
#include "tablet/scan/row_set.h"
#include "tablet/segment/segment_builder.h"

namespace colonnade::tablet {
namespace {

using catalog::PartContent;

constexpr uint64_t kMostMarksInMerge = 2'000'000;
constexpr size_t kMergedSegmentBytes = size_t{15} << 20;
static_assert(kMergedSegmentBytes + std::max(kMaxRowBytes, kMaxRowGroupBytes) < kMaxPartBytes);

// The segments of one content.
class MergeOutput {
 public:
  // The rows are sorted by the key of `order`, if it has one.
  MergeOutput(TabletId tablet, PartContent content, SegmentSchema schema,
              const catalog::Table* order = nullptr)
      : tablet_(tablet),
        content_(content),
        schema_(std::move(schema)),
        order_(order == nullptr || order->sort_key.empty() ? nullptr : order),
        // Inputs that were compressed very well may not fit in memory. They are sorted in long
        // runs.
        pending_(order_ == nullptr ? PendingRows::Amount{kRowGroupRows, kMaxRowGroupBytes / 2}
                                   : PendingRows::Amount{64 * kRowGroupRows, size_t{128} << 20}),
        builder_(schema_) {}

  std::vector<ColumnId> column_ids() const { return schema_.column_ids(); }

  Status Add(Batch rows) {
    const size_t bytes = rows.EstimateBytes();
    pending_.Add(std::move(rows), bytes, 0);
    Encode(pending_.TakeIfEnough());
    return Ok();
  }

  void Finish(std::vector<NewPart>& parts) {
    Encode(pending_.TakeAll());
    if (builder_.rows() > 0) Close();
    std::ranges::move(closed_, std::back_inserter(parts));
  }

 private:
  void Encode(std::vector<Batch> pieces) {
    if (pieces.empty()) return;
    Batch rows = Concatenate(std::exchange(pieces, {}));
    if (order_ != nullptr) rows = SortRows(*order_, std::move(rows));
    for (EncodedRowGroup& group : EncodeRowGroups(schema_, rows)) {
      builder_.Add(std::move(group));
      if (builder_.bytes() >= kMergedSegmentBytes) Close();
    }
  }

  void Close() {
    closed_.push_back(
        MakePart(tablet_, content_, std::exchange(builder_, SegmentBuilder(schema_))));
  }

  const TabletId tablet_;
  const PartContent content_;
  const SegmentSchema schema_;
  const catalog::Table* const order_;
  PendingRows pending_;
  SegmentBuilder builder_;
  std::vector<NewPart> closed_;
};

SegmentSchema SchemaOfRows(const catalog::Table& table, std::span<const OpenPart> inputs) {
  std::vector<ColumnId> hidden = {catalog::kVersionColumn, catalog::kRowIdColumn};
  if (std::ranges::any_of(inputs, [](const OpenPart& part) {
        return part.content != PartContent::kMarks && StoresColumn(part, catalog::kChangeColumn);
      })) {
    hidden.push_back(catalog::kChangeColumn);
  }
  return SegmentSchema::Of(table, hidden);
}

// Few read the past, so it goes without indexes.
SegmentSchema SchemaOfPast(SegmentSchema schema) {
  schema.keys.clear();
  for (SegmentSchema::Column& column : schema.columns) column.bloom_filter = false;
  schema.columns.push_back({catalog::kEndVersionColumn, TypeId::kBigint});
  schema.columns.push_back({catalog::kEndChangeColumn, TypeId::kBigint});
  return schema;
}

class Merge {
 public:
  Merge(const catalog::Table& table, TabletId tablet, const SegmentSchema& schema, Version horizon)
      : table_(table),
        tablet_(tablet),
        horizon_(horizon),
        live_(tablet, PartContent::kRows, schema, &table),
        past_(tablet, PartContent::kPast, SchemaOfPast(schema)) {}

  Status TakeMarks(std::span<const OpenPart* const> parts) {
    TRY(ReadMarks(parts, {}, {}, [&](std::span<const Mark> some) {
      marks_.insert(marks_.end(), some.begin(), some.end());
      return Ok();
    }));
    std::ranges::stable_sort(marks_, {}, &Mark::row);
    is_spent_.resize(marks_.size());
    return Ok();
  }

  Status TakeRows(OpenPart part) {
    const std::vector<ScanColumn> columns = ColumnsOf(table_, live_.column_ids());
    SkipRows(part, TRY(FindMarkedRows(part, marks_)));
    TRY(ScanPart(part, columns, {}, [&](const Batch& rows) { return live_.Add(rows); }));
    if (part.skipped == nullptr) return Ok();
    part.skipped = std::make_shared<const RowSet>(part.skipped->Complement(CountRows(part)));
    return ScanPart(part, columns, {}, [&](const Batch& rows) { return Bury(rows); });
  }

  Status TakePast(const OpenPart& part) {
    const IntegerBounds kept = {.low = static_cast<int64_t>(horizon_) + 1};
    return ScanPart(part, ColumnsOf(table_, past_.column_ids()),
                    {Between(catalog::kEndVersionColumn, kept)},
                    [&](const Batch& rows) { return past_.Add(rows); });
  }

  Result<std::vector<NewPart>> Finish() {
    std::vector<Mark> left;
    for (size_t i = 0; i < marks_.size(); ++i) {
      if (!is_spent_[i]) left.push_back(marks_[i]);
    }
    const std::vector<ColumnId> ids = {catalog::kMarkedRowColumn, catalog::kVersionColumn,
                                       catalog::kChangeColumn};
    Batch rows = {.rows = left.size()};
    for (const ColumnId id : ids) rows.columns.push_back(MarkColumn(left, id));
    MergeOutput marks(tablet_, PartContent::kMarks, SegmentSchema::Of({}, ids));
    TRY(marks.Add(std::move(rows)));

    std::vector<NewPart> parts;
    for (MergeOutput* output : {&live_, &marks, &past_}) output->Finish(parts);
    return parts;
  }

 private:
  // Spends the marks of these rows, and keeps those that a readable version had.
  Status Bury(const Batch& rows) {
    const std::vector<int64_t> versions = IntegersOf(rows.columns[table_.columns.size()]);
    const std::vector<int64_t> ids = IntegersOf(rows.columns[table_.columns.size() + 1]);
    std::vector<uint32_t> kept;
    std::vector<Mark> ends;
    for (uint32_t row = 0; row < rows.rows; ++row) {
      const Mark& mark = MarkOn(marks_, ids[row]);
      is_spent_[&mark - marks_.data()] = true;
      if (mark.version <= std::max<Version>(horizon_, versions[row])) continue;
      kept.push_back(row);
      ends.push_back(mark);
    }
    Batch past = rows.Gather(kept);
    past.columns.push_back(MarkColumn(ends, catalog::kVersionColumn));
    past.columns.push_back(MarkColumn(ends, catalog::kChangeColumn));
    return past_.Add(std::move(past));
  }

  const catalog::Table& table_;
  const TabletId tablet_;
  const Version horizon_;
  MergeOutput live_;
  MergeOutput past_;
  std::vector<Mark> marks_;  // By row.
  std::vector<bool> is_spent_;
};

}  // namespace

Result<std::vector<NewPart>> MergeParts(const catalog::Table& table,
                                        std::span<const OpenPart> inputs, Version horizon) {
  std::vector<OpenPart> parts(inputs.begin(), inputs.end());
  std::map<TabletId, TabletParts> tablets = GroupByTablet(parts);
  CHECK(tablets.size() == 1);
  auto& [id, tablet] = *tablets.begin();
  std::ranges::stable_sort(tablet.rows, {}, [](const OpenPart* part) {
    return BoundsOf(*part, catalog::kRowIdColumn).low;
  });
  Merge merge(table, id, SchemaOfRows(table, inputs), horizon);
  TRY(merge.TakeMarks(tablet.marks));
  for (const OpenPart* part : tablet.past) TRY(merge.TakePast(*part));
  for (const OpenPart* part : tablet.rows) TRY(merge.TakeRows(*part));
  std::vector<NewPart> outputs = TRY(merge.Finish());
  for (const NewPart& output : outputs) {
    if (output.bytes.size() <= kMaxPartBytes) continue;
    return Error(sqlstate::kLimitExceeded, "a merged segment would take {} bytes",
                 output.bytes.size());
  }
  return outputs;
}

Result<std::vector<size_t>> PickMarks(std::span<const OpenPart> rows,
                                      std::span<const OpenPart> marks) {
  std::vector<const OpenPart*> targets;
  for (const OpenPart& part : rows) targets.push_back(&part);
  const IntegerBounds ids = RowIdsOf(targets);
  std::vector<size_t> picked;
  uint64_t taken = 0;
  for (size_t i = 0; i < marks.size(); ++i) {
    if (taken > 0 && taken + CountRows(marks[i]) > kMostMarksInMerge) continue;
    bool deletes_any = false;
    const OpenPart* candidate = &marks[i];
    TRY(ReadMarks({&candidate, 1}, {}, ids, [&](std::span<const Mark> some) -> Status {
      for (size_t target = 0; target < rows.size() && !deletes_any; ++target) {
        deletes_any = !TRY(FindMarkedRows(rows[target], some)).empty();
      }
      return Ok();
    }));
    if (!deletes_any) continue;
    picked.push_back(i);
    taken += CountRows(marks[i]);
  }
  return picked;
}

}  // namespace colonnade::tablet
