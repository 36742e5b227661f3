#include "node/cluster/requests/client_connection.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "node/cluster/access/authorize.h"
#include "node/cluster/metered.h"
#include "node/cluster/requests/open_transactions.h"
#include "node/cluster/requests/request_log.h"
#include "node/cluster/requests/script_run.h"
#include "node/cluster/requests/system_tables.h"
#include "sql/binder/session_settings.h"

namespace colonnade::node {
namespace {

using Phase = SessionState::Phase;

class ClientConnection final : public Connection {
 public:
  ClientConnection(Services& services, RequestOptions options, sql::Session session)
      : services_(services), options_(std::move(options)), state_(std::move(session)) {}

  Task<Result<sql::Statement>> Describe(const sql::ast::Statement& parsed,
                                        std::vector<Type> given) override {
    idle_ = {};
    Result<sql::Statement> statement = co_await BindWithoutValues(parsed, std::move(given));
    if (!statement.ok()) state_.Fail();
    NoteActivity();
    co_return statement;
  }

  Task<Result<Response>> Execute(Script script, ResultSink& sink) override {
    CO_TRY(CheckNotExpired(*script.statements.front()));
    RequestContext request(services_, OptionsWith(script.cancelled), script.text);
    if (script.suspendable) {
      suspendable_.push_back(&sink);
      NoteActivity();
    } else {
      is_busy_ = true;
    }
    const Instant start = request.runtime.clock.Now();
    Result<Response> response = co_await RunScript(request, state_, script, {}, sink);
    RecordStatements(request, request.runtime.clock.Now() - start, response);
    if (script.suspendable) {
      std::erase(suspendable_, &sink);
    } else {
      is_busy_ = false;
    }
    NoteActivity();
    co_return response;
  }

  Task<Status> Sync() override {
    if (state_.in_block()) co_return Ok();
    CO_TRY(state_.TakeExpiry());
    if (state_.phase() == Phase::kIdle) co_return Ok();
    idle_ = {};
    RequestContext request(services_, OptionsWith(std::make_shared<std::atomic<bool>>()));
    request.BeginStatement(state_.session(), true);
    CO_TRY(co_await CommitSession(request, state_));
    co_return Ok();
  }

  void Fail() override { state_.Fail(); }

  void NoteActivity() override {
    idle_ = {};
    if (state_.phase() == Phase::kIdle && suspendable_.empty()) return;
    Clock& clock = services_.runtime.clock;
    const Duration limit = IdleLimit(*services_.consensus.catalog(), state_.session());
    idle_ = Timer(clock, clock.Now() + limit, [this] { OnIdle(); });
  }

  State state() const override {
    return state_.phase() == Phase::kFailed ? State::kFailed
           : state_.in_block()              ? State::kInBlock
                                            : State::kIdle;
  }
  const sql::Session& session() const override { return state_.session(); }

 private:
  RequestOptions OptionsWith(std::shared_ptr<std::atomic<bool>> cancelled) const {
    RequestOptions options = options_;
    options.cancelled = std::move(cancelled);
    return options;
  }

  void OnIdle() {
    if (is_busy_ || !std::ranges::all_of(suspendable_, &ResultSink::IsFull)) return NoteActivity();
    if (state_.phase() != Phase::kIdle) state_.Expire();
  }

  // Even a COMMIT or ROLLBACK is told why, and ends the transaction all the same.
  Status CheckNotExpired(const sql::ast::Statement& parsed) {
    Status expiry = state_.TakeExpiry();
    if (!expiry.ok() && sql::EndsTransaction(parsed)) state_.RollBack();
    return expiry;
  }

  Task<Result<sql::Statement>> BindWithoutValues(const sql::ast::Statement& parsed,
                                                 std::vector<Type> given) {
    if (!sql::EndsTransaction(parsed)) {
      CO_TRY(state_.TakeExpiry());
      if (state_.phase() == Phase::kFailed) co_return InFailedTransaction();
    }
    RequestContext request(services_, options_);
    sql::Session session = state_.session();
    session.temp_schema = state_.temp_schema() ? *state_.temp_schema() : "";
    if (state_.transaction()) {
      session.catalog = state_.transaction()->Share();
    } else if (sql::IsTransactionControl(parsed)) {
      session.catalog = request.consensus.catalog();
    } else {
      session.catalog = CO_TRY(co_await request.consensus.ReadStrict(request.patience.For()));
    }
    if (sql::NeedsSnapshot(parsed)) CO_TRY(CheckSession(request, *session.catalog, session));
    WorkMeter meter(request.memory);
    sql::Statement statement = CO_TRY(co_await ComputeMetered(request, meter, false, [&] {
      return sql::BindWithoutValues(parsed, std::move(given),
                                    {*session.catalog, session, SystemTableColumns(), {}});
    }));
    const Version snapshot_version =
        state_.transaction() ? state_.transaction()->snapshot_version() : session.catalog->version;
    CO_TRY(co_await Authorize(request, *session.catalog, snapshot_version, session, statement));
    co_return statement;
  }

  Services& services_;
  const RequestOptions options_;
  SessionState state_;
  bool is_busy_ = false;
  std::vector<const ResultSink*> suspendable_;  // Of the calls that have not ended.
  Timer idle_;
};

}  // namespace

Task<Result<std::unique_ptr<Connection>>> OpenConnection(Services& services, RequestOptions options,
                                                         sql::Session settings) {
  RequestContext request(services, options);
  const catalog::CatalogPtr catalog =
      CO_TRY(co_await request.consensus.ReadStrict(request.patience.For()));
  sql::Session session = CO_TRY(request.NewSession(*catalog, std::move(settings)));
  // The client may have asked for another identity than its login's.
  for (const std::string_view name : {"session_authorization", "role"}) {
    if (session.reset_values.contains(name)) CO_TRY(sql::ResetSetting(name, false, session));
  }
  CO_TRY(CheckSession(request, *catalog, session));
  co_return std::make_unique<ClientConnection>(services, std::move(options), std::move(session));
}

}  // namespace colonnade::node
