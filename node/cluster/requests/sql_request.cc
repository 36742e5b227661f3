#include "node/cluster/requests/sql_request.h"

#include "base/async/promise.h"
#include "base/async/signal.h"
#include "node/cluster/requests/client_rows.h"
#include "node/cluster/requests/commands.h"
#include "node/cluster/requests/system_tables.h"
#include "node/cluster/requests/table_sink.h"
#include "node/cluster/requests/transaction.h"
#include "sql/execute.h"
#include "sql/statement.h"

namespace colonnade::node {
namespace {

using Kind = sql::Command::Kind;
using Parsed = std::vector<std::shared_ptr<const sql::ast::Statement>>;

constexpr int kMostAttempts = 20;

// Parsing and binding a text this short takes less time than handing it to another thread.
constexpr size_t kInlineTextBytes = 2048;

template <typename Work>
Task<std::invoke_result_t<Work&>> WorkOnText(RequestContext& request, const SqlRequest& sql,
                                             Work work) {
  if (sql.sql.size() <= kInlineTextBytes) co_return work();
  co_return co_await Offload(request.runtime.executor, Pool::kCompute, std::move(work));
}

uint64_t FingerprintOf(const SqlRequest& sql, const RequestOptions& options) {
  if (options.label.empty()) return 0;
  Fingerprint fingerprint;
  fingerprint.Add(sql.sql);
  fingerprint.AddField(options.database);
  for (const Value& parameter : sql.parameters) {
    fingerprint.AddField(parameter.is_null() ? "null" : "value");
    fingerprint.AddField(parameter.bytes());
  }
  return fingerprint.value();
}

bool Writes(const sql::Statement& statement) {
  const bool acts = statement.command && !IsTransactionControl(*statement.command);
  return acts || statement.write || !statement.changes.empty();
}

// What it adds does not depend on the data, and its commit is checked against the latest catalog.
bool IsBlindAppend(const sql::Statement& statement) {
  return statement.write && statement.changes.empty() && statement.tables_read.empty() &&
         statement.system_tables_read.empty();
}

// One try at a request, on one snapshot.
class Attempt {
 public:
  Attempt(RequestContext& request, const SqlRequest& sql, ResultSink& client,
          catalog::CatalogPtr snapshot, bool is_current)
      : request_(request),
        sql_(sql),
        client_(client),
        is_current_(is_current),
        transaction_(request, std::move(snapshot)),
        last_rows_(&client) {}

  // Empty if the request needs a snapshot that is known to be current, and this one is not.
  Task<std::optional<Result<Response>>> Run(const Parsed& statements);

  bool can_repeat() const { return !last_rows_.any_sent(); }

 private:
  Task<Status> RunStatements(const Parsed& statements);
  Task<Result<sql::Statement>> Bind(const sql::ast::Statement& parsed);
  Status ControlTransaction(Kind kind, bool is_last);
  Task<Status> Carry(const sql::Statement& statement, bool is_last, bool is_alone);
  Task<Result<uint64_t>> Insert(const sql::Statement& statement, ObjectId table);
  Task<Status> CloseInserts(Status so_far);
  Task<Result<uint64_t>> Answer(const sql::Statement& statement);
  Task<Result<uint64_t>> Query(const sql::Statement& statement, sql::RowSink& sink);

  RequestContext& request_;
  const SqlRequest& sql_;
  ResultSink& client_;
  const bool is_current_;
  Transaction transaction_;
  ClientRows last_rows_;
  // It stays open over a run of appends to one table, which then share parts and syncs.
  std::optional<TableSink> inserts_;
  ObjectId inserts_table_{};
  bool met_damage_ = false;  // In the latest query.
  sql::Session session_;
  Response response_;
  bool needs_current_ = false;
  bool writes_ = false;
  bool in_block_ = false;
  bool rolled_back_ = false;
};

Task<std::optional<Result<Response>>> Attempt::Run(const Parsed& statements) {
  const uint64_t fingerprint = FingerprintOf(sql_, request_.options);
  if (auto answer = AnswerToRetry(request_, transaction_.catalog(), fingerprint)) co_return answer;

  const Status ran = co_await CloseInserts(co_await RunStatements(statements));
  // An old catalog can make a sound write look wrong, or look as if it had nothing to do.
  const bool doubtful = ran.ok() ? writes_ && !transaction_.has_changes()
                                 : (writes_ || !request_.options.stale) &&
                                       ran.error().code() != sqlstate::kUnavailable;
  if (!is_current_ && (needs_current_ || doubtful) && can_repeat()) co_return std::nullopt;
  if (!ran.ok()) co_return ran.error();

  if (writes_ && !rolled_back_)
    co_return co_await transaction_.Commit(std::move(response_), fingerprint);
  response_.version = transaction_.snapshot_version();
  co_return std::move(response_);
}

Task<Status> Attempt::RunStatements(const Parsed& statements) {
  session_ = CO_TRY(request_.NewSession(transaction_.catalog()));
  for (const auto& parsed : statements) {
    CO_TRY(request_.CheckNotStopped());
    const sql::Statement statement = CO_TRY(co_await Bind(*parsed));
    const bool is_alone = statements.size() == 1;
    needs_current_ = !is_current_ && (Writes(statement) ? !is_alone || !IsBlindAppend(statement)
                                                        : !request_.options.stale);
    if (needs_current_) co_return Ok();
    if (!IsBlindAppend(statement) || statement.write->table != inserts_table_)
      CO_TRY(co_await CloseInserts(Ok()));
    CO_TRY(co_await Carry(statement, &parsed == &statements.back(), is_alone));
  }
  co_return Ok();
}

Task<Result<sql::Statement>> Attempt::Bind(const sql::ast::Statement& parsed) {
  session_.random_seed = request_.runtime.random.Next();
  return WorkOnText(request_, sql_, [this, &parsed] {
    return sql::Bind(parsed,
                     {transaction_.catalog(), session_, SystemTableColumns(), sql_.parameters});
  });
}

Status Attempt::ControlTransaction(Kind kind, bool is_last) {
  if (kind == Kind::kBegin) {
    in_block_ = true;
    return Ok();
  }
  if (!is_last) {
    return Error(sqlstate::kFeatureNotSupported,
                 "COMMIT or ROLLBACK must be a request's last statement")
        .WithHint("a request is one transaction");
  }
  if (!in_block_) response_.warnings.emplace_back("there is no transaction in progress");
  in_block_ = false;
  rolled_back_ = kind == Kind::kRollback;
  return Ok();
}

Task<Status> Attempt::Carry(const sql::Statement& statement, bool is_last, bool is_alone) {
  const bool controls = statement.command && IsTransactionControl(*statement.command);
  if (controls) CO_TRY(ControlTransaction(statement.command->kind, is_last));
  if (is_last && in_block_) {
    co_return Error(sqlstate::kFeatureNotSupported, "a transaction cannot span several requests")
        .WithHint("send all of its statements in one request");
  }
  if (statement.copy || !statement.steps.empty() || !statement.past_reads.empty() ||
      (statement.write &&
       (statement.write->kind != sql::Write::Kind::kInsert || statement.write->on_conflict ||
        (statement.changes.empty() && !statement.columns.empty())))) {
    co_return Error(sqlstate::kFeatureNotSupported, "this {} is not supported", statement.tag);
  }
  response_.row_count = 0;
  response_.warnings.insert(response_.warnings.end(), statement.notices.begin(),
                            statement.notices.end());
  if (statement.session) session_ = *statement.session;

  if (statement.command && !controls) {
    if (!is_alone) {
      co_return Error(sqlstate::kActiveTransaction, "{} cannot run inside a transaction block",
                      statement.tag)
          .WithHint("send it in a request of its own");
    }
    const CommandAnswer answer =
        CO_TRY(co_await RunCommand(request_, transaction_, *statement.command));
    writes_ = transaction_.has_changes();
    if (answer.columns.empty()) co_return Ok();
    client_.Begin(answer.columns, session_);
    response_.row_count = answer.rows.rows;
    co_return last_rows_.Consume(answer.rows, 0);
  }

  writes_ = writes_ || Writes(statement);
  ObjectId created{};
  for (const auto& change : statement.changes) {
    const ObjectId id = CO_TRY(co_await transaction_.Define(*change));
    if (change->has_create_table()) created = id;
  }
  if (statement.query == nullptr) co_return Ok();

  if (statement.write) {
    const ObjectId table = statement.write->table == ObjectId{} ? created : statement.write->table;
    response_.row_count = CO_TRY(co_await Insert(statement, table));
  } else if (is_last) {
    client_.Begin(statement.columns, session_);
    response_.row_count = CO_TRY(co_await Answer(statement));
  } else {
    ClientRows unseen(nullptr);
    CO_TRY(co_await Query(statement, unseen));
  }
  co_return Ok();
}

Task<Result<uint64_t>> Attempt::Insert(const sql::Statement& statement, ObjectId table) {
  // Small writes gather in one tablet, where they flush together, and move on now and then. Where
  // the replicas are only some of the nodes, each node has a tablet of its own.
  constexpr Version kVersionsInOneTablet = 4096;
  const catalog::Catalog& catalog = transaction_.catalog();
  const bool spread = catalog.members.size() > catalog.tables.at(table)->replicas;
  const uint64_t first_tablet =
      catalog.version / kVersionsInOneTablet + (spread ? Raw(request_.consensus.self()) : 0);

  CO_TRY(co_await transaction_.PrepareToWrite());
  if (!inserts_) inserts_.emplace(request_, transaction_, table, first_tablet);
  inserts_table_ = table;
  co_return co_await Query(statement, *inserts_);
}

Task<Status> Attempt::CloseInserts(Status so_far) {
  if (!inserts_) co_return so_far;
  Status closed = co_await inserts_->Close(std::move(so_far));
  inserts_.reset();
  co_return closed;
}

// Each run that meets damage leaves one more file replaced.
Task<Result<uint64_t>> Attempt::Answer(const sql::Statement& statement) {
  constexpr int kMostRuns = 100;
  for (int runs = 1;; ++runs) {
    const Result<uint64_t> rows = co_await Query(statement, last_rows_);
    if (rows.ok()) CO_TRY(last_rows_.CheckComplete());
    if (!met_damage_ || runs == kMostRuns) co_return rows;
    last_rows_.Rewind();
  }
}

Task<Result<uint64_t>> Attempt::Query(const sql::Statement& statement, sql::RowSink& sink) {
  met_damage_ = false;
  const Runtime& runtime = request_.runtime;
  const catalog::Catalog& catalog = transaction_.catalog();
  sql::QueryContext context{runtime.executor, runtime.clock, request_.memory, session_,
                            *request_.options.cancelled};
  for (const ObjectId table : statement.tables_read) {
    context.tables[table] =
        CO_TRY(co_await request_.data.fetcher.OpenTable(catalog, table, request_.patience));
  }
  for (const std::string& name : statement.system_tables_read) {
    context.system_tables[name] = co_await ReadSystemTable(request_, catalog, name);
  }

  const Promise<Result<uint64_t>> finished(runtime.executor);
  sql::Execute(statement.query, context, sink,
               [finished](Result<uint64_t> rows) { finished.SetFromAnyThread(std::move(rows)); });
  const Result<uint64_t> rows = co_await finished.Wait();
  if (rows.ok()) co_return rows;

  CO_TRY(request_.CheckNotStopped());
  for (const auto& [table, snapshot] : context.tables)
    met_damage_ |= request_.data.store.NoteDamage(snapshot.parts);
  if (!met_damage_) co_return rows;
  co_return Error(sqlstate::kSerializationFailure, "{}", rows.error().message())
      .WithHint("the file is being fetched from another replica; send the request again");
}

}  // namespace

Task<Result<Response>> RunSql(RequestContext& request, const SqlRequest& sql, ResultSink& sink) {
  CO_TRY(request.CheckOptions());
  const Parsed statements =
      CO_TRY(co_await WorkOnText(request, sql, [&] { return sql::Parse(sql.sql); }));
  if (statements.empty())
    co_return Error(sqlstate::kSyntaxError, "the request holds no SQL statement");

  // A blind append and a stale read can do with the catalog as this node has it.
  const RequestOptions& options = request.options;
  Consensus& consensus = request.consensus;
  bool current = !options.stale && !(statements.size() == 1 && sql::IsInsert(*statements[0]));
  for (int attempts = 1;; ++attempts) {
    catalog::CatalogPtr snapshot = consensus.catalog();
    if (current) {
      snapshot = CO_TRY(co_await consensus.ReadStrict(request.patience.For()));
    } else if (options.stale) {
      snapshot = CO_TRY(co_await consensus.ReadStale(options.max_staleness, options.min_version,
                                                     request.patience.For()));
    }
    Attempt attempt(request, sql, sink, std::move(snapshot), current);
    std::optional<Result<Response>> result = co_await attempt.Run(statements);
    const bool conflict =
        result && !result->ok() && result->error().code() == sqlstate::kSerializationFailure;
    if (result && (!conflict || !attempt.can_repeat() || attempts == kMostAttempts))
      co_return std::move(*result);
    // A stale read that met damage stays stale, as there may be no leader.
    current = current || !conflict || !options.stale || attempts > kMostAttempts / 2;
    if (attempts > 2)
      co_await Sleep(request.runtime.clock, request.runtime.random.Below(attempts) * 1ms);
  }
}

}  // namespace colonnade::node
