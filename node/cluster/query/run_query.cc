#include "node/cluster/query/run_query.h"

#include "base/async/promise.h"
#include "catalog/history.h"
#include "node/cluster/query/across_nodes.h"
#include "node/cluster/query/client_rows.h"
#include "node/cluster/requests/system_tables.h"
#include "sql/pg_catalog/relations.h"

namespace colonnade::node {

Task<Result<uint64_t>> ExecuteHere(std::shared_ptr<const sql::Query> query,
                                   const sql::QueryContext& context, sql::RowSink& sink) {
  const Promise<Result<uint64_t>> finished(context.executor);
  sql::Execute(std::move(query), context, sink,
               [finished](Result<uint64_t> rows) { finished.SetFromAnyThread(std::move(rows)); });
  co_return co_await finished.Wait();
}

Task<Result<uint64_t>> RunQuery(RequestContext& request, QueryRun& run, sql::RowSink& sink) {
  run.may_repeat = false;
  const Runtime& runtime = request.runtime;
  const catalog::Catalog& catalog = *run.session.catalog;
  sql::QueryContext context{runtime.executor, runtime.clock, request.memory, run.session,
                            *request.options.cancelled};
  context.workspace = request.workspace;
  context.system_tables = run.given;
  for (const std::string& name : run.statement.system_tables_read) {
    if (name.find('.') == std::string::npos) {
      context.system_tables[name] =
          co_await ReadSystemTable(request, catalog, run.session.user, name);
      continue;
    }
    context.system_tables[name] = CO_TRY(co_await request.Compute(false, [&] {
      return sql::pg_catalog::ReadRelation(name, run.session, SystemTableColumns());
    }));
  }
  if (!SurelyRunsHere(request, run)) co_return co_await RunAcrossNodes(request, run, context, sink);

  for (const ObjectId table : run.statement.tables_read) {
    context.tables[table] =
        CO_TRY(co_await request.data.tables.Open(catalog, table, request.patience));
  }
  for (const auto& [table, version] : run.statement.past_reads) {
    const TableRead read{.table = catalog::TableAt(catalog, table, version), .as_of = version};
    context.past_tables[{table, version}] =
        CO_TRY(co_await request.data.tables.Open(catalog, read, request.patience));
  }
  const Result<uint64_t> rows = co_await ExecuteHere(run.query, context, sink);
  if (rows.ok()) co_return rows;

  CO_TRY(request.CheckNotStopped());
  for (const auto& [table, snapshot] : context.tables)
    run.may_repeat |= request.data.store.NoteDamage(snapshot.parts);
  if (!run.may_repeat) co_return rows;
  co_return Error(sqlstate::kSerializationFailure, "{}", rows.error().message())
      .WithHint("the file is being fetched from another replica; send the request again");
}

// Each run that meets damage leaves one more file replaced, or one more node left out.
Task<Result<uint64_t>> AnswerQuery(RequestContext& request, QueryRun& run, sql::RowSink& sink) {
  constexpr int kMostRuns = 100;
  ClientRows once(&sink);
  for (int runs = 1;; ++runs) {
    const Result<uint64_t> rows = co_await RunQuery(request, run, once);
    if (rows.ok()) CO_TRY(once.CheckComplete());
    if (!run.may_repeat || runs == kMostRuns) co_return rows;
    once.Rewind();
  }
}

}  // namespace colonnade::node
