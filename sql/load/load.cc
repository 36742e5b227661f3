#include "sql/load/load.h"

#include <memory>

#include "sql/load/csv/csv.h"
#include "sql/load/input/plain_input.h"

namespace colonnade::sql {

Task<Result<LoadSummary>> LoadFile(const LoadContext& context, const catalog::Table& table,
                                   const LoadOptions& options, ByteSource& file, RowSink& sink) {
  if (table.columns.empty()) {
    co_return Error(sqlstate::kFeatureNotSupported, "table \"{}\" has no columns", table.name);
  }
  load::PlainInput input(context.executor, file);
  if (CO_TRY(co_await input.Open(options)) != load::Format::kCsv) {
    co_return Error(sqlstate::kFeatureNotSupported, "only CSV files can be loaded");
  }
  const std::unique_ptr<load::PieceSource> pieces =
      CO_TRY(co_await load::OpenCsv(context, table, options, input.bytes(), input.notes()));
  LoadSummary summary =
      CO_TRY(co_await load::LoadPieces(context, table, options.max_errors, *pieces, sink));
  summary.warnings.insert(summary.warnings.begin(), input.notes().begin(), input.notes().end());
  co_return summary;
}

}  // namespace colonnade::sql
