#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/callback.h"
#include "base/ids.h"
#include "base/result.h"
#include "base/vector/batch.h"
#include "tablet/scan/filter.h"
#include "tablet/scan/part_columns.h"
#include "tablet/table_snapshot.h"

// Searching one part on the calling thread. All of these may read the disk.
namespace colonnade::tablet {

using BatchVisitor = Callback<Status(const Batch&)>;

// The part's rows that are not skipped and pass the filters, in order. Each filter is on one of the
// columns, or on a hidden one.
Status ScanPart(const OpenPart& part, std::span<const ScanColumn> columns,
                std::vector<ColumnFilter> filters, const BatchVisitor& visit);

ColumnFilter Between(ColumnId hidden_column, IntegerBounds bounds);

// The rising positions of the rows, skipped or not, that have one of the values, which rise. Some
// where the column is NULL may be among them. It decodes only the blocks whose bounds admit a
// value, so it is quick if the rows are nearly in order.
Result<std::vector<uint32_t>> FindIntegers(const OpenPart& part, const ScanColumn& column,
                                           std::span<const int64_t> values);

}  // namespace colonnade::tablet
