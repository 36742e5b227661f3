#include "node/cluster/transactions/scan_into.h"

#include <memory>
#include <utility>
#include <vector>

#include "base/async/promise.h"
#include "node/cluster/transactions/key_checks.h"
#include "tablet/scan/table_scan.h"

namespace colonnade::node {

Task<Status> ScanInto(RequestContext& request, tablet::TableSnapshot rows, sql::RowSink& sink,
                      std::vector<ColumnId> columns) {
  if (columns.empty()) {
    for (const catalog::Column& column : rows.table->columns) columns.push_back(column.id);
  }
  const auto snapshot = std::make_shared<const tablet::TableSnapshot>(std::move(rows));
  const tablet::TableScan scan(snapshot, std::move(columns));
  for (size_t morsel = 0; morsel < scan.morsel_count(); ++morsel) {
    CO_TRY(request.CheckNotStopped());
    co_await WaitForRoom(request.runtime.executor, sink);
    const Status scanned = co_await request.Compute(false, [&]() -> Status {
      const std::unique_ptr<tablet::MorselReader> reader = scan.Open(morsel);
      while (std::optional<Batch> batch = TRY(reader->Next()))
        TRY(sink.Consume(std::move(*batch), morsel));
      return Ok();
    });
    if (!scanned.ok()) co_return ExplainFailedRead(request, snapshot->parts, scanned.error());
  }
  co_return Ok();
}

Task<> WaitForRoom(Executor& executor, sql::RowSink& sink) {
  if (!sink.IsFull()) co_return;
  const Promise<bool> room(executor);
  sink.WhenNotFull([room] { room.SetFromAnyThread(true); });
  co_await room.Wait();
}

}  // namespace colonnade::node
