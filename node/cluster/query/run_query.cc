#include "node/cluster/query/run_query.h"

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "base/async/promise.h"
#include "catalog/history.h"
#include "node/cluster/metered.h"
#include "node/cluster/query/across_nodes.h"
#include "node/cluster/query/client_rows.h"
#include "node/cluster/requests/system_tables.h"
#include "sql/distributed/placement.h"
#include "sql/optimizer/optimizer.h"
#include "sql/pg_catalog/relations.h"
#include "sql/plan/walk.h"

namespace colonnade::node {
namespace {

using ScannedTablets = std::map<std::pair<ObjectId, Version>, std::set<TabletId>>;

// Whether opening every tablet would take longer than finding out which are needed.
bool IsWorthPruning(const catalog::Catalog& catalog, const sql::Statement& statement) {
  constexpr size_t kFewParts = 200;
  size_t parts = 0;
  for (const ObjectId id : statement.tables_read) {
    const catalog::Table& table = *catalog.tables.at(id);
    if (table.partitions.size() == 1 &&
        (table.distribution_key.empty() || table.partitions[0].tablets.size() == 1)) {
      continue;
    }
    for (const catalog::Partition& partition : table.partitions) {
      for (const catalog::TabletRange& range : partition.tablets) {
        parts += catalog.tablets.at(range.tablet)->parts.size() + 1;
        if (parts > kFewParts) return true;
      }
    }
  }
  return !statement.past_reads.empty();
}

// The conditions reach the scans only in the rewritten plan.
Result<ScannedTablets> FindScannedTablets(sql::Query query, const sql::Session& session) {
  TRY(sql::optimizer::Rewrite(query, session));
  const catalog::Catalog& catalog = *session.catalog;
  ScannedTablets scanned;
  sql::ForEachOperation<sql::op::Scan>(query.plan, [&](const sql::op::Scan& scan) {
    const auto table = scan.as_of == 0 ? catalog.tables.at(scan.table)
                                       : catalog::TableAt(catalog, scan.table, scan.as_of);
    const std::vector<TabletId> wanted = sql::distributed::WantedTablets(scan, *table);
    scanned[{scan.table, scan.as_of}].insert(wanted.begin(), wanted.end());
  });
  return scanned;
}

Task<Status> OpenTables(RequestContext& request, const QueryRun& run, sql::QueryContext& context) {
  const catalog::Catalog& catalog = *run.session.catalog;
  std::optional<ScannedTablets> scanned;
  if (IsWorthPruning(catalog, run.statement)) {
    WorkMeter meter = MeterOf(request);
    scanned = CO_TRY(co_await ComputeMetered(
        request, meter, false, [&] { return FindScannedTablets(*run.query, run.session); }));
  }
  const auto open = [&](std::shared_ptr<const catalog::Table> table, Version as_of) {
    TableRead read{.table = std::move(table), .as_of = as_of};
    if (scanned) {
      const std::set<TabletId>& tablets = (*scanned)[{read.table->id, as_of}];
      read.tablets.emplace(tablets.begin(), tablets.end());
    }
    return request.data.tables.Open(catalog, std::move(read), request.patience);
  };
  for (const ObjectId table : run.statement.tables_read) {
    context.tables[table] = CO_TRY(co_await open(catalog.tables.at(table), 0));
  }
  for (const auto& [table, version] : run.statement.past_reads) {
    context.past_tables[{table, version}] =
        CO_TRY(co_await open(catalog::TableAt(catalog, table, version), version));
  }
  co_return Ok();
}

}  // namespace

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

  CO_TRY(co_await OpenTables(request, run, context));
  const Result<uint64_t> rows = co_await ExecuteHere(run.query, context, sink);
  if (rows.ok()) co_return rows;

  CO_TRY(request.CheckNotStopped());
  for (const auto& [table, snapshot] : context.tables)
    run.may_repeat |= request.data.store.NoteDamage(snapshot.parts);
  for (const auto& [table, snapshot] : context.past_tables)
    run.may_repeat |= request.data.store.NoteDamage(snapshot.parts);
  if (!run.may_repeat) co_return rows;
  co_return DamagedCopyError(rows.error());
}

// Each run that meets damage leaves one more file replaced, or one more node left out.
Task<Result<uint64_t>> AnswerQuery(RequestContext& request, QueryRun& run, sql::RowSink& sink) {
  constexpr int kMostRuns = 100;
  ClientRows once(sink);
  for (int runs = 1;; ++runs) {
    const Result<uint64_t> rows = co_await RunQuery(request, run, once);
    if (rows.ok()) CO_TRY(once.CheckComplete());
    if (!run.may_repeat || runs == kMostRuns) co_return rows;
    once.Rewind();
  }
}

}  // namespace colonnade::node
