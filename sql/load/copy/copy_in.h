#pragma once

#include "base/async/task.h"
#include "base/result.h"
#include "catalog/table.h"
#include "sql/copy.h"
#include "sql/load/load.h"
#include "sql/row_sink.h"

namespace colonnade::sql {

// Like LoadFile, for the formats of COPY: nothing is guessed, and the first bad row fails it. It
// succeeds only after it has read the source to its end.
Task<Result<LoadSummary>> CopyIn(const LoadContext& context, const catalog::Table& table,
                                 const Copy& copy, ByteSource& data, RowSink& sink);

}  // namespace colonnade::sql
