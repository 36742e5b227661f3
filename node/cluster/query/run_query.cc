#include "node/cluster/query/run_query.h"

#include "base/async/promise.h"
#include "catalog/history.h"
#include "node/cluster/query/client_rows.h"
#include "node/cluster/requests/system_tables.h"
#include "sql/execute.h"
#include "sql/pg_catalog/relations.h"

namespace colonnade::node {

Task<Result<uint64_t>> RunQuery(RequestContext& request, QueryRun& run, sql::RowSink& sink) {
  run.met_damage = false;
  const Runtime& runtime = request.runtime;
  const catalog::Catalog& catalog = *run.session.catalog;
  sql::QueryContext context{runtime.executor, runtime.clock, request.memory, run.session,
                            *request.options.cancelled};
  context.workspace = request.workspace;
  context.system_tables = run.given;
  for (const ObjectId table : run.statement.tables_read) {
    context.tables[table] =
        CO_TRY(co_await request.data.tables.Open(catalog, table, request.patience));
  }
  for (const auto& [table, version] : run.statement.past_reads) {
    const TableRead read{.table = catalog::TableAt(catalog, table, version), .as_of = version};
    context.past_tables[{table, version}] =
        CO_TRY(co_await request.data.tables.Open(catalog, read, request.patience));
  }
  for (const std::string& name : run.statement.system_tables_read) {
    if (name.find('.') == std::string::npos) {
      context.system_tables[name] = co_await ReadSystemTable(request, catalog, name);
      continue;
    }
    context.system_tables[name] = CO_TRY(co_await request.Compute(false, [&] {
      return sql::pg_catalog::ReadRelation(name, run.session, SystemTableColumns());
    }));
  }

  const Promise<Result<uint64_t>> finished(runtime.executor);
  sql::Execute(run.query, context, sink,
               [finished](Result<uint64_t> rows) { finished.SetFromAnyThread(std::move(rows)); });
  const Result<uint64_t> rows = co_await finished.Wait();
  if (rows.ok()) co_return rows;

  CO_TRY(request.CheckNotStopped());
  for (const auto& [table, snapshot] : context.tables)
    run.met_damage |= request.data.store.NoteDamage(snapshot.parts);
  if (!run.met_damage) co_return rows;
  co_return Error(sqlstate::kSerializationFailure, "{}", rows.error().message())
      .WithHint("the file is being fetched from another replica; send the request again");
}

// Each run that meets damage leaves one more file replaced.
Task<Result<uint64_t>> AnswerQuery(RequestContext& request, QueryRun& run, sql::RowSink& sink) {
  constexpr int kMostRuns = 100;
  ClientRows once(&sink);
  for (int runs = 1;; ++runs) {
    const Result<uint64_t> rows = co_await RunQuery(request, run, once);
    if (rows.ok()) CO_TRY(once.CheckComplete());
    if (!run.met_damage || runs == kMostRuns) co_return rows;
    once.Rewind();
  }
}

}  // namespace colonnade::node
