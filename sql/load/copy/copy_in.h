#pragma once

#include "base/async/task.h"
#include "base/result.h"
#include "catalog/table.h"
#include "sql/copy.h"
#include "sql/load/load.h"
#include "sql/row_sink.h"
#include "sql/statement.h"

namespace colonnade::sql {

// Of a COPY FROM. Null if it names a whole table.
Result<const catalog::Partition*> PartitionCopiedInto(const ast::Statement& parsed,
                                                      const BindContext& context);

// Like LoadFile, for the formats of COPY: nothing is guessed, and the first bad row fails it. It
// succeeds only after it has read the source to its end. Rows must lie in the partition, if one is
// given.
Task<Result<LoadSummary>> CopyIn(const LoadContext& context, const catalog::Table& table,
                                 const Copy& copy, ByteSource& data, RowSink& sink,
                                 const catalog::Partition* partition = nullptr);

}  // namespace colonnade::sql
