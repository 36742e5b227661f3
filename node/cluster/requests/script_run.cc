#include "node/cluster/requests/script_run.h"

#include <optional>
#include <utility>

#include "base/async/signal.h"
#include "base/types/type_name.h"
#include "node/cluster/access/authorize.h"
#include "node/cluster/metered.h"
#include "node/cluster/requests/carry_out.h"
#include "node/cluster/requests/commands.h"
#include "node/cluster/requests/fingerprint.h"
#include "node/cluster/requests/held_answers.h"
#include "node/cluster/requests/system_tables.h"
#include "node/cluster/tables/table_keeper.h"
#include "node/cluster/tables/temporary_schemas.h"
#include "node/cluster/transactions/turn_queue.h"
#include "node/cluster/workload/admit.h"
#include "sql/temporary.h"

namespace colonnade::node {
namespace {

using Kind = sql::Command::Kind;
using Phase = SessionState::Phase;

constexpr int kMostAttempts = 20;
// Turns order the rivals on one node. Those on other nodes yield only to an intent.
constexpr int kAttemptsWithoutIntent = 2;

// What it adds does not depend on the data, and its commit is checked against the latest catalog.
bool IsBlindInsert(const sql::Statement& statement) {
  return statement.write && statement.write->kind == sql::Write::Kind::kInsert &&
         statement.changes.empty() && statement.steps.empty() && statement.tables_read.empty() &&
         statement.past_reads.empty() && statement.system_tables_read.empty();
}

// Never seen by a client.
Error NeedsCurrentCatalog() {
  return Error(sqlstate::kSerializationFailure, "the statement needs the latest catalog");
}

// A script is a row of units, each ending with its transaction or with the script.
class ScriptRun {
 public:
  ScriptRun(RequestContext& request, SessionState& state, const Script& script, ScriptRules rules,
            ResultSink& sink)
      : request_(request), state_(state), script_(script), rules_(rules), answers_(request, sink) {}

  Task<Result<Response>> Run();

 private:
  Task<Status> RunUnitUntilDone();
  Task<Status> RunUnit();
  Task<Status> RunStatement(const sql::ast::Statement& parsed);
  Task<Status> Open(const sql::ast::Statement& parsed);
  Task<Status> RunBound(const sql::Statement& statement, sql::Session& session);
  Task<Status> EndTransaction(const sql::Command& command);
  Task<Status> Commit();
  bool ShouldRepeat(const Error& error) const;

  bool is_last() const { return next_ == script_.statements.size(); }
  bool is_alone() const { return began_here_ && script_.statements.size() == 1; }
  bool is_whole() const { return is_alone() && !script_.more_follow && !state_.in_block(); }
  // Other calls may have changed the session since.
  bool is_detached() const { return script_.suspendable && answers_.has_begun(); }
  bool can_repeat() const {
    return began_here_ && !answers_.has_sent() && !is_detached() && script_.input == nullptr;
  }

  RequestContext& request_;
  SessionState& state_;
  const Script& script_;
  const ScriptRules rules_;
  HeldAnswers answers_;
  size_t next_ = 0;
  Response response_;

  // Of the present unit.
  bool began_here_ = false;
  int attempts_ = 0;
  bool wants_current_ = false;
  Contention contention_;  // What its last commit was about, if that was refused.
  std::optional<TurnQueue::Turn> turn_;
  // Of its present attempt.
  bool is_current_ = true;
  bool writes_ = false;
  bool ended_ = false;
  bool committing_ = false;
};

Task<Result<Response>> ScriptRun::Run() {
  while (!is_last()) {
    const Status ran = co_await RunUnitUntilDone();
    turn_.reset();
    if (!ran.ok() && !is_detached()) state_.Fail();
    if (!ran.ok()) answers_.DropIncomplete();
    const Status sent = co_await answers_.Deliver();
    CO_TRY(ran);
    if (!sent.ok() && committing_ && writes_) {
      co_return Error(sqlstate::kOutcomeUnknown,
                      "the write was committed, but its answer failed: {}", sent.error().message());
    }
    if (!sent.ok() && !is_detached()) state_.Fail();
    CO_TRY(sent);
    answers_.Clear();
  }
  co_return std::move(response_);
}

Task<Status> ScriptRun::RunUnitUntilDone() {
  const size_t first = next_;
  began_here_ = state_.phase() == Phase::kIdle;
  wants_current_ = false;
  contention_ = {};
  for (attempts_ = 1;; ++attempts_) {
    const Status ran = co_await RunUnit();
    if (ran.ok() || !ShouldRepeat(ran.error())) co_return ran;
    state_.RollBack();
    answers_.Clear();
    next_ = first;
    // A stale read that met damage stays stale, as there may be no leader.
    wants_current_ |= writes_ || !request_.options.stale || attempts_ > kMostAttempts / 2;
    if (!contention_.tables.empty()) {
      if (!turn_)
        turn_.emplace(*request_.services.turns, contention_.names, request_.runtime.executor);
      CO_TRY(co_await turn_->Wait(request_));
    } else if (attempts_ > 2) {
      co_await Sleep(request_.runtime.clock, request_.runtime.random.Below(attempts_) * 1ms);
    }
  }
}

bool ScriptRun::ShouldRepeat(const Error& error) const {
  if (!can_repeat() || attempts_ == kMostAttempts) return false;
  const SqlState code = error.code();
  if (code == sqlstate::kSerializationFailure || code == sqlstate::kDeadlockDetected) return true;
  // An old catalog can make a sound statement look wrong.
  return !is_current_ && !committing_ && (writes_ || !request_.options.stale) &&
         code != sqlstate::kUnavailable && code != sqlstate::kQueryCanceled;
}

Task<Status> ScriptRun::RunUnit() {
  is_current_ = true;
  writes_ = ended_ = committing_ = false;
  response_ = {};
  if (state_.phase() == Phase::kIdle)
    state_.Start(request_.runtime.clock.WallMicros(), request_.options.begins_transaction);
  while (true) {
    CO_TRY(co_await RunStatement(*script_.statements[next_++]));
    if (is_last()) break;
    if (!rules_.is_request) answers_.Complete(std::exchange(response_, {}));
    if (ended_) co_return Ok();
  }
  if (ended_ || script_.more_follow) co_return Ok();
  if (!state_.in_block()) co_return co_await Commit();
  if (!rules_.is_request || !request_.options.transaction.empty()) co_return Ok();
  co_return Error(sqlstate::kFeatureNotSupported, "the request leaves its transaction open")
      .WithHint("end it with COMMIT, or begin it with the option transaction=new");
}

Task<Status> ScriptRun::RunStatement(const sql::ast::Statement& parsed) {
  CO_TRY(request_.CheckNotStopped());
  if (state_.phase() == Phase::kFailed && !sql::EndsTransaction(parsed))
    co_return InFailedTransaction();
  request_.BeginStatement(state_.session(), !script_.suspendable);
  if (!state_.transaction() && sql::NeedsSnapshot(parsed)) CO_TRY(co_await Open(parsed));
  if (ended_) co_return Ok();

  sql::Session session = state_.session();
  session.random_seed = request_.runtime.random.Next();
  session.statement_start_micros = request_.runtime.clock.WallMicros();
  session.clock = &request_.runtime.clock;
  std::atomic<int64_t> sleep_micros = 0;
  session.sleep_micros = &sleep_micros;
  std::shared_ptr<const std::string>& temp_schema = state_.temp_schema();
  const bool creates_temporary =
      state_.transaction() &&
      sql::CreatesTemporary(parsed, session, state_.transaction()->catalog());
  if (creates_temporary && !temp_schema)
    temp_schema = request_.services.table_keeper->NameTemporarySchema();
  session.temp_schema = temp_schema ? *temp_schema : "";
  if (creates_temporary)
    CO_TRY(co_await EnsureTemporarySchema(request_, *state_.transaction(), session));
  if (state_.transaction()) {
    session.catalog = state_.transaction()->Share();
  } else if (sql::IsTransactionControl(parsed) || request_.options.stale) {
    session.catalog = request_.consensus.catalog();
  } else {
    session.catalog = CO_TRY(co_await request_.consensus.ReadStrict(request_.patience.For()));
  }
  if (sql::NeedsSnapshot(parsed)) CO_TRY(CheckSession(request_, *session.catalog, session));
  WorkMeter meter = MeterOf(request_);
  sql::Statement statement =
      CO_TRY(co_await ComputeMetered(request_, meter, request_.has_short_text(), [&] {
        return sql::Bind(parsed,
                         {*session.catalog, session, SystemTableColumns(), script_.parameters});
      }));
  const Version snapshot_version =
      state_.transaction() ? state_.transaction()->snapshot_version() : session.catalog->version;
  CO_TRY(co_await Authorize(request_, *session.catalog, snapshot_version, session, statement));
  const auto oid = [](const sql::ResultColumn& column) { return OidOf(column.type); };
  if (script_.promised != nullptr && statement.write &&
      !std::ranges::equal(statement.columns, *script_.promised, {}, oid, oid)) {
    co_return Error(sqlstate::kFeatureNotSupported, "cached plan must not change result type");
  }

  response_.tag = statement.tag;
  response_.row_count = 0;
  response_.version = snapshot_version;
  response_.warnings.insert(response_.warnings.end(), statement.notices.begin(),
                            statement.notices.end());
  if (statement.session) state_.ChangeSession(*statement.session);
  if (statement.tag == "DISCARD ALL" || statement.tag == "DISCARD TEMP") temp_schema.reset();
  if (statement.tag == "DISCARD ALL" || statement.tag == "DISCARD SEQUENCES")
    state_.drawn().Forget();
  if (!statement.command || !IsTransactionControl(*statement.command))
    co_return co_await RunBound(statement, session);
  if (statement.command->kind == Kind::kCommit || statement.command->kind == Kind::kRollback)
    co_return co_await EndTransaction(*statement.command);
  CO_TRY(state_.Control(*statement.command, response_));
  if (request_.options.begins_transaction && next_ == 1) response_.caution.reset();
  co_return Ok();
}

// A blind insert and a stale read can do with the catalog as this node has it.
Task<Status> ScriptRun::Open(const sql::ast::Statement& parsed) {
  const RequestOptions& options = request_.options;
  Consensus& consensus = request_.consensus;
  catalog::CatalogPtr snapshot = consensus.catalog();
  // With more schemas, a new table could hide the one that the name meant.
  const bool may_be_blind =
      is_whole() && sql::IsInsert(parsed) && state_.session().search_path.size() == 1;
  is_current_ = wants_current_ || !can_repeat() || !(options.stale || may_be_blind);
  if (is_current_) {
    snapshot = CO_TRY(co_await consensus.ReadStrict(request_.patience.For()));
  } else if (options.stale) {
    snapshot = CO_TRY(co_await consensus.ReadStale(options.max_staleness, options.min_version,
                                                   request_.patience.For()));
  }
  auto transaction = std::make_shared<Transaction>(request_.services, std::move(snapshot));
  if (!contention_.tables.empty() && (contention_.is_large || attempts_ > kAttemptsWithoutIntent))
    CO_TRY(co_await transaction->ClaimFirst(request_, contention_));

  if (auto answer = AnswerToRetry(request_, transaction->catalog(), rules_.fingerprint)) {
    response_ = CO_TRY(std::move(*answer));
    next_ = script_.statements.size();
    ended_ = true;
    state_.RollBack();
    co_return Ok();
  }
  CO_TRY(request_.CheckDatabase(transaction->catalog()));
  state_.Attach(std::move(transaction));
  co_return Ok();
}

Task<Status> ScriptRun::RunBound(const sql::Statement& statement, sql::Session& session) {
  const bool writes = Writes(statement);
  writes_ |= writes || statement.command;
  const bool is_blind = is_whole() && IsBlindInsert(statement);
  if (!is_current_ && (writes_ ? !is_blind : !request_.options.stale))
    co_return NeedsCurrentCatalog();
  if (writes && session.read_only) {
    co_return Error(sqlstate::kReadOnlyTransaction, "cannot execute {} in a read-only transaction",
                    statement.tag);
  }
  if (statement.command && (!is_alone() || state_.in_block())) {
    co_return Error(sqlstate::kActiveTransaction, "{} cannot run inside a transaction block",
                    statement.tag)
        .WithHint("send it in a request of its own");
  }
  if (statement.copy && rules_.is_request) {
    co_return Error(sqlstate::kFeatureNotSupported, "COPY needs the PostgreSQL protocol")
        .WithHint("over HTTP, use /v1/load or the option format=csv");
  }

  // A statement that needs no snapshot leaves none behind, unless it has something to guard.
  std::shared_ptr<Transaction> transaction = state_.transaction();
  if (!transaction) transaction = std::make_shared<Transaction>(request_.services, session.catalog);
  if (!statement.tables_guarded.empty()) state_.Attach(transaction);
  if (writes) transaction->NoteWrite();

  Admitted admitted = CO_TRY(co_await Admit(request_, session, statement));
  const Result<uint64_t> rows =
      co_await CarryOut({.request = request_,
                         .transaction = *transaction,
                         .session = session,
                         .statement = statement,
                         .answers = is_last() || !rules_.is_request ? &answers_ : nullptr,
                         .hold = script_.statements.size() > 1 ? HeldAnswers::Hold::kFewRows
                                                               : HeldAnswers::Hold::kNothing,
                         .input = script_.input,
                         .on_old_catalog = !is_current_,
                         .warnings = response_.warnings,
                         .drawn = state_.drawn()});
  admitted.Finish(rows);
  response_.row_count = CO_TRY(rows);
  co_return Ok();
}

Task<Status> ScriptRun::EndTransaction(const sql::Command& command) {
  if (rules_.is_request && (!is_last() || command.chain)) {
    co_return Error(sqlstate::kFeatureNotSupported,
                    "COMMIT or ROLLBACK must be a request's last statement, and cannot chain")
        .WithHint("a request is one transaction");
  }
  if (!state_.in_block() && command.chain) {
    co_return Error(sqlstate::kNoActiveTransaction,
                    "{} AND CHAIN can only be used in transaction blocks", response_.tag);
  }
  if (!state_.in_block())
    response_.caution =
        Error(sqlstate::kNoActiveTransaction, "there is no transaction in progress");
  const sql::Command again{.kind = Kind::kSetTransaction,
                           .isolation = state_.session().isolation,
                           .read_only = state_.session().read_only};
  if (command.kind == Kind::kCommit && state_.phase() != Phase::kFailed) {
    CO_TRY(co_await Commit());
  } else {
    // A request has no tag to say that its COMMIT did not commit.
    const bool must_say = rules_.is_request && command.kind == Kind::kCommit;
    state_.RollBack();
    if (must_say) co_return InFailedTransaction();
    response_.tag = "ROLLBACK";
  }
  ended_ = true;
  if (!command.chain) co_return Ok();
  state_.Start(request_.runtime.clock.WallMicros(), true);
  co_return state_.Control(again, response_);
}

Task<Status> ScriptRun::Commit() {
  const std::shared_ptr<Transaction> transaction = state_.transaction();
  // On an old catalog a write can look as if it had nothing to do.
  if (!is_current_ && writes_ && !transaction->has_changes()) co_return NeedsCurrentCatalog();
  committing_ = true;
  if (!is_current_ && writes_) transaction->DoubtSnapshot();
  if (transaction && transaction->has_changes()) {
    writes_ = true;
    // It would get ahead of those that wait for the same keys.
    const TurnQueue& turns = *request_.services.turns;
    if (can_repeat() && !turn_ && !turns.empty()) {
      Contention contention = transaction->contention();
      if (contention.is_by_key && turns.IsAnyTaken(contention.names)) {
        contention_ = std::move(contention);
        co_return Conflict();
      }
    }
  }
  Result<Response> committed =
      co_await CommitSession(request_, state_, response_, rules_.fingerprint);
  if (!committed.ok()) {
    contention_ = transaction->contention();
    co_return committed.error();
  }
  response_ = std::move(*committed);
  if (response_.duplicate) answers_.DropIncomplete();
  co_return Ok();
}

}  // namespace

Task<Result<Response>> RunScript(RequestContext& request, SessionState& state, const Script& script,
                                 ScriptRules rules, ResultSink& sink) {
  ScriptRun run(request, state, script, rules, sink);
  co_return co_await run.Run();
}

Task<Result<Response>> CommitSession(RequestContext& request, SessionState& state,
                                     Response response, uint64_t fingerprint) {
  Result<Response> committed = std::move(response);
  if (const std::shared_ptr<Transaction> transaction = state.transaction())
    committed = co_await transaction->Commit(request, std::move(*committed), fingerprint);
  committed.ok() ? state.Committed() : state.RollBack();
  co_return committed;
}

}  // namespace colonnade::node
