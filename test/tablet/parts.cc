#include "test/tablet/parts.h"

#include <utility>

#include "tablet/row_batch.h"
#include "tablet/scan/part_columns.h"
#include "tablet/scan/statistics.h"
#include "tablet/scan/table_scan.h"
#include "tablet/segment/segment.h"
#include "tablet/segment/segment_builder.h"
#include "test/support/results.h"

namespace colonnade::tablet {

std::vector<ColumnId> ColumnIdsOf(const catalog::Table& table) {
  std::vector<ColumnId> ids;
  for (const catalog::Column& column : table.columns) ids.push_back(column.id);
  return ids;
}

Buffer BuildSegment(const catalog::Table& table, const std::vector<Batch>& row_groups) {
  const SegmentSchema schema = SegmentSchema::Of(table);
  SegmentBuilder builder(schema);
  for (const Batch& rows : row_groups) {
    for (EncodedRowGroup& group : EncodeRowGroups(schema, rows)) builder.Add(std::move(group));
  }
  return builder.Finish();
}

void AddPart(TableSnapshot& snapshot, const NewPart& part) {
  OpenPart open = {.tablet = part.tablet,
                   .version = snapshot.parts.size() + 1,
                   .first_row_id = CountRows(snapshot)};
  if (part.kind == catalog::PartKind::kSegment) {
    open.segment = test::Must(Segment::FromBuffer(part.bytes));
  } else {
    open.rows = std::make_shared<RowBatch>(test::Must(DecodeRowBatch(part.bytes.view())));
  }
  snapshot.parts.push_back(std::move(open));
}

void AddSegment(TableSnapshot& snapshot, const std::vector<Batch>& row_groups) {
  AddPart(snapshot, {.kind = catalog::PartKind::kSegment,
                     .bytes = BuildSegment(*snapshot.table, row_groups)});
}

void AddBatch(TableSnapshot& snapshot, const Batch& rows) {
  AddPart(snapshot, {.bytes = EncodeRowBatch({ColumnIdsOf(*snapshot.table), rows})});
}

Result<Batch> ScanAll(const TableSnapshot& snapshot, const std::vector<ColumnId>& columns,
                      std::vector<ColumnFilter> filters) {
  std::vector<Batch> batches(1);
  for (const ColumnId id : columns) {
    batches[0].columns.push_back(Vector::Allocate(ColumnOf(*snapshot.table, id).type, 0));
  }
  const TableScan scan(std::make_shared<TableSnapshot>(snapshot), columns, std::move(filters));
  for (size_t morsel = 0; morsel < scan.morsel_count(); ++morsel) {
    const std::unique_ptr<MorselReader> reader = scan.Open(morsel);
    while (std::optional<Batch> batch = TRY(reader->Next())) {
      EXPECT_TRUE(batch->rows > 0 && batch->rows <= kBatchRows);
      batches.push_back(*std::move(batch));
    }
  }
  return Concatenate(batches);
}

}  // namespace colonnade::tablet
