#include "sql/load/load.h"

#include <memory>

#include "sql/load/csv/csv.h"
#include "sql/load/input/plain_input.h"
#include "sql/load/json/json.h"
#include "sql/load/parquet/parquet.h"

namespace colonnade::sql {
namespace {

Task<Result<std::unique_ptr<load::PieceSource>>> Open(const LoadContext& context,
                                                      const catalog::Table& table,
                                                      const LoadOptions& options,
                                                      load::PlainInput& input) {
  const load::Format format = CO_TRY(co_await input.Open(options));
  if (format == load::Format::kJson)
    co_return load::OpenJson(context, table, options, input.bytes());
  const auto open = format == load::Format::kCsv ? load::OpenCsv : parquet::OpenParquet;
  co_return co_await open(context, table, options, input.bytes(), input.notes());
}

}  // namespace

Task<Result<LoadSummary>> LoadFile(const LoadContext& context, const catalog::Table& table,
                                   const LoadOptions& options, ByteSource& file, RowSink& sink) {
  if (table.columns.empty()) {
    co_return Error(sqlstate::kFeatureNotSupported, "table \"{}\" has no columns", table.name);
  }
  load::PlainInput input(context.executor, file);
  const std::unique_ptr<load::PieceSource> pieces =
      CO_TRY(co_await Open(context, table, options, input));
  LoadSummary summary =
      CO_TRY(co_await load::LoadPieces(context, table, options.max_errors, *pieces, sink));
  summary.warnings.insert(summary.warnings.begin(), input.notes().begin(), input.notes().end());
  co_return summary;
}

}  // namespace colonnade::sql
