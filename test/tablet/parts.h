#pragma once

#include <memory>
#include <vector>

#include "tablet/scan/filter.h"
#include "tablet/table_snapshot.h"
#include "tablet/table_writer.h"

namespace colonnade::tablet {

std::vector<ColumnId> ColumnIdsOf(const catalog::Table& table);

// A segment with a row group for each batch.
Buffer BuildSegment(const catalog::Table& table, const std::vector<Batch>& row_groups);

// As a commit would: each part gets the next version, and the row ids after the last.
void AddPart(TableSnapshot& snapshot, const NewPart& part);
void AddSegment(TableSnapshot& snapshot, const std::vector<Batch>& row_groups);
void AddBatch(TableSnapshot& snapshot, const Batch& rows);

// All morsels in order, as one batch.
Result<Batch> ScanAll(const TableSnapshot& snapshot, const std::vector<ColumnId>& columns,
                      std::vector<ColumnFilter> filters = {});

}  // namespace colonnade::tablet
