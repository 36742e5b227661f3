#include "tablet/merge.h"

#include <utility>
#include <vector>

#include "base/checksum.h"
#include "tablet/pending_rows.h"
#include "tablet/row_order.h"
#include "tablet/scan/table_scan.h"
#include "tablet/segment/segment_builder.h"

namespace colonnade::tablet {

Result<NewPart> MergeParts(std::shared_ptr<const catalog::Table> table,
                           std::span<const OpenPart> inputs) {
  CHECK(!inputs.empty());
  SegmentSchema schema = SegmentSchema::Of(*table);
  schema.columns.push_back({catalog::kVersionColumn, TypeId::kBigint});
  schema.columns.push_back({catalog::kRowIdColumn, TypeId::kBigint});
  std::vector<ColumnId> ids;
  for (const SegmentSchema::Column& column : schema.columns) ids.push_back(column.id);

  SegmentBuilder builder(schema);
  const auto encode = [&](std::vector<Batch> pieces) {
    if (pieces.empty()) return;
    const Batch rows = SortRows(*table, Concatenate(std::exchange(pieces, {})));
    for (EncodedRowGroup& group : EncodeRowGroups(schema, rows)) builder.Add(std::move(group));
  };
  // Inputs that were compressed very well may not fit in memory. They are sorted in long runs.
  PendingRows pending(table->sort_key.empty()
                          ? PendingRows::Amount{kRowGroupRows, kMaxRowGroupBytes / 2}
                          : PendingRows::Amount{64 * kRowGroupRows, size_t{128} << 20});
  const TableScan scan(std::make_shared<const TableSnapshot>(
                           table, std::vector<OpenPart>(inputs.begin(), inputs.end())),
                       std::move(ids));
  for (size_t morsel = 0; morsel < scan.morsel_count(); ++morsel) {
    const std::unique_ptr<MorselReader> reader = scan.Open(morsel);
    while (std::optional<Batch> batch = TRY(reader->Next())) {
      const size_t bytes = batch->EstimateBytes();
      pending.Add(*std::move(batch), bytes, 0);
      encode(pending.TakeIfEnough());
    }
  }
  encode(pending.TakeAll());

  Buffer bytes = builder.Finish();
  if (bytes.size() > kMaxPartBytes) {
    return Error(sqlstate::kLimitExceeded, "a merged segment would take {} bytes", bytes.size());
  }
  const uint32_t checksum = Crc32c(bytes.view());
  return NewPart{inputs[0].tablet, catalog::PartKind::kSegment, builder.rows(), std::move(bytes),
                 checksum};
}

}  // namespace colonnade::tablet
