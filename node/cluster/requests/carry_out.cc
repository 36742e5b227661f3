#include "node/cluster/requests/carry_out.h"

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <utility>

#include "base/async/signal.h"
#include "node/cluster/query/part_sink.h"
#include "node/cluster/query/run_query.h"
#include "node/cluster/requests/commands.h"
#include "node/cluster/requests/system_tables.h"
#include "node/cluster/tables/statement_sequences.h"
#include "node/cluster/tables/table_work.h"
#include "node/cluster/transactions/collected_rows.h"
#include "node/cluster/transactions/read_guards.h"
#include "node/cluster/transactions/row_writer.h"
#include "node/cluster/workload/admit.h"
#include "node/cluster/workload/workload.h"
#include "sql/load/copy/copy_in.h"

namespace colonnade::node {
namespace {

bool IsSerializable(const StatementRun& run) {
  return run.session.isolation == sql::Isolation::kSerializable;
}

bool IsCopyIn(const sql::Statement& statement) {
  return statement.copy && statement.copy->direction == sql::Copy::Direction::kIn;
}

Task<Result<uint64_t>> CopyIn(const StatementRun& run) {
  if (run.input == nullptr)
    co_return Error(sqlstate::kFeatureNotSupported, "COPY FROM STDIN cannot be used here");
  RequestContext& request = run.request;
  const sql::Copy& copy = *run.statement.copy;
  const catalog::Catalog& catalog = *run.session.catalog;
  const sql::BindContext binding{catalog, run.session, SystemTableColumns(), {}};
  const sql::LoadContext context{request.runtime.executor, request.memory, binding,
                                 request.services.workload->spill()};
  const std::unique_ptr<RowWriter> writer = CO_TRY(RowWriter::Make({.request = request,
                                                                    .transaction = run.transaction,
                                                                    .write = {.table = copy.table},
                                                                    .is_load = true}));
  MeteredSource input(request, *run.input);
  const Result<sql::LoadSummary> summary =
      co_await sql::CopyIn(context, *catalog.tables.at(copy.table), copy, input, *writer);
  co_return co_await writer->Close(summary.ok() ? Ok() : summary.error());
}

Task<Result<uint64_t>> AnswerCommand(const StatementRun& run) {
  const CommandAnswer answer =
      CO_TRY(co_await RunCommand(run.request, run.transaction, *run.statement.command));
  run.warnings.insert(run.warnings.end(), answer.warnings.begin(), answer.warnings.end());
  if (answer.columns.empty() || run.answers == nullptr) co_return 0;
  CO_TRY(co_await run.answers->Begin(answer.columns, run.session, HeldAnswers::Hold::kAllRows));
  if (answer.rows.rows > 0) CO_TRY(run.answers->Consume(answer.rows, 0));
  co_return answer.rows.rows;
}

// Lets the statement see the transaction's earlier writes, and notes what it depends on.
Task<Status> PrepareToRead(const StatementRun& run, const sql::Statement& statement) {
  Transaction& transaction = run.transaction;
  for (const ObjectId table : statement.tables_guarded)
    transaction.footprint(table).read_all = true;
  if (!statement.system_tables_read.empty()) CO_TRY(co_await transaction.FlushAll(run.request));
  if (statement.tables_read.empty()) co_return Ok();
  CO_TRY(co_await transaction.Flush(run.request, statement.tables_read));
  if (!IsSerializable(run)) co_return Ok();
  co_return co_await GuardReads(run.request, transaction, statement, run.session);
}

// pg_sleep only says how long, so that it holds no thread.
Task<Status> SleepAsAsked(const StatementRun& run) {
  constexpr int64_t kStepMicros = kStopCheckInterval / 1us;
  for (int64_t left = *run.session.sleep_micros; left > 0; left -= kStepMicros) {
    co_await Sleep(run.request.runtime.clock, std::min(left, kStepMicros) * 1us);
    CO_TRY(run.request.CheckNotStopped());
  }
  co_return Ok();
}

// Its rows need nothing of the coordinator but the commit.
bool IsPlainAppend(const sql::Statement& statement, const catalog::Table& table) {
  return statement.write->kind == sql::Write::Kind::kInsert && !statement.write->on_conflict &&
         statement.columns.empty() && TakesRowsOnAnyNode(table);
}

// The queries of one statement, which all see the tables as they were before it.
class Queries {
 public:
  Queries(const StatementRun& run, ObjectId created)
      : run_(run), created_(created), changed_(run.request.memory) {}

  Task<Result<uint64_t>> RunAll() {
    const sql::Statement& statement = run_.statement;
    for (const sql::Statement& step : statement.steps) CO_TRY(co_await RunStep(step));
    const bool answers =
        run_.answers != nullptr && (!statement.write || !statement.columns.empty());
    if (answers) {
      CO_TRY(co_await run_.answers->Begin(
          statement.columns, run_.session,
          Writes(statement) ? HeldAnswers::Hold::kAllRows : run_.hold));
    }
    if (statement.write) co_return co_await Write(statement, answers ? run_.answers : nullptr);
    QueryRun query = RunOf(statement, statement.query);
    if (answers) co_return co_await AnswerQuery(run_.request, query, *run_.answers);
    sql::DiscardingSink unseen;
    co_return co_await RunQuery(run_.request, query, unseen);
  }

 private:
  QueryRun RunOf(const sql::Statement& statement, std::shared_ptr<const sql::Query> query) const {
    return {std::move(query), statement, run_.session, snapshot_version_, returned_};
  }

  Task<Status> RunStep(const sql::Statement& step) {
    step_rows_.push_back(std::make_unique<CollectedRows>(run_.request.memory));
    CollectedRows& collected = *step_rows_.back();
    if (step.write) {
      CO_TRY(co_await Write(step, step.columns.empty() ? nullptr : &collected));
    } else {
      QueryRun query = RunOf(step, step.query);
      CO_TRY(co_await RunQuery(run_.request, query, collected));
    }
    Batch rows = co_await run_.request.Compute(false, [&] { return collected.Take(); });
    for (size_t i = rows.columns.size(); i < step.columns.size(); ++i)
      rows.columns.push_back(Vector::Allocate(step.columns[i].type, 0));
    returned_[step.rows_name] = std::move(rows);
    co_return Ok();
  }

  Task<Result<uint64_t>> Write(const sql::Statement& statement, sql::RowSink* returning) {
    WriteJob job{.request = run_.request,
                 .transaction = run_.transaction,
                 .write = *statement.write,
                 .returning = returning,
                 .changed = &changed_,
                 .is_serializable = IsSerializable(run_),
                 .on_old_catalog = run_.on_old_catalog};
    if (job.write.table == ObjectId{}) job.write.table = created_;
    const ObjectId table = job.write.table;
    // A new partition would flush held rows in mid-stream, and shift the marks on rows of its own.
    if (job.write.kind == sql::Write::Kind::kUpdate &&
        !run_.transaction.catalog().tables.at(table)->partitioning.interval.empty()) {
      CO_TRY(co_await run_.transaction.Flush(run_.request, {&table, 1}));
    }
    std::optional<QueryRun> on_conflict;
    if (job.write.on_conflict && job.write.on_conflict->update)
      job.conflict_query = &on_conflict.emplace(RunOf(statement, job.write.on_conflict->update));

    const std::unique_ptr<RowWriter> writer = CO_TRY(RowWriter::Make(std::move(job)));
    QueryRun query = RunOf(statement, statement.query);
    if (IsPlainAppend(statement, *run_.transaction.catalog().tables.at(table))) {
      query.append.emplace(QueryRun::Append{run_.transaction, table});
    }
    const Result<uint64_t> produced = co_await RunQuery(run_.request, query, *writer);
    const Result<uint64_t> rows = co_await writer->Close(produced.ok() ? Ok() : produced.error());
    // The client may roll back to a savepoint, and act on what the error told it.
    if (!rows.ok() && IsSerializable(run_)) run_.transaction.footprint(table).read_all = true;
    co_return rows.ok() && query.append ? *rows + query.append->rows : rows;
  }

  const StatementRun& run_;
  const ObjectId created_;
  const Version snapshot_version_ = run_.transaction.snapshot_version();
  SeenRows changed_;
  std::vector<std::unique_ptr<CollectedRows>> step_rows_;
  std::map<std::string, Batch> returned_;
};

Task<Result<uint64_t>> WorkOnRows(const StatementRun& run, ObjectId created) {
  if (IsCopyIn(run.statement)) co_return co_await CopyIn(run);
  if (run.statement.table_work != nullptr) {
    CO_TRY(co_await RunTableWork(run.request, run.transaction, run.session,
                                 *run.statement.table_work));
    co_return 0;
  }
  Queries queries(run, created);
  co_return co_await queries.RunAll();
}

}  // namespace

bool Writes(const sql::Statement& statement) {
  return statement.write || !statement.changes.empty() || statement.table_work ||
         !statement.steps.empty() || IsCopyIn(statement) ||
         (statement.command && statement.command->kind == sql::Command::Kind::kRestore);
}

Task<Result<uint64_t>> CarryOut(StatementRun run) {
  const sql::Statement& statement = run.statement;
  Transaction& transaction = run.transaction;
  if (statement.command) co_return co_await AnswerCommand(run);

  ObjectId created{};
  for (const auto& change : statement.changes) {
    const ObjectId id = CO_TRY(co_await transaction.Define(run.request, *change));
    if (change->has_create_table()) created = id;
  }
  CO_TRY(co_await PrepareToRead(run, statement));
  for (const sql::Statement& step : statement.steps) CO_TRY(co_await PrepareToRead(run, step));
  if (statement.query == nullptr && statement.table_work == nullptr && !IsCopyIn(statement))
    co_return 0;
  if (run.session.catalog->version != transaction.catalog().version)
    run.session.catalog = transaction.Share();
  StatementSequences sequences(run.request, transaction, run.session, run.drawn,
                               run.on_old_catalog);
  co_await sequences.Prepare(statement);
  const Result<uint64_t> rows = co_await WorkOnRows(run, created);
  CO_TRY(co_await sequences.Finish(rows.ok() ? Ok() : rows.error()));
  CO_TRY(co_await SleepAsAsked(run));
  co_return rows;
}

}  // namespace colonnade::node
