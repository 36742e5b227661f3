#include "node/cluster/requests/sql_request.h"

#include <memory>
#include <utility>
#include <vector>

#include "node/cluster/metered.h"
#include "node/cluster/requests/fingerprint.h"
#include "node/cluster/requests/open_transactions.h"
#include "node/cluster/requests/script_run.h"
#include "sql/redact.h"
#include "sql/statement.h"

namespace colonnade::node {
namespace {

uint64_t FingerprintOf(const SqlRequest& sql, const RequestOptions& options) {
  if (options.label.empty()) return 0;
  Fingerprint fingerprint;
  fingerprint.Add(sql::Redact(sql.sql));
  fingerprint.AddField(options.database);
  for (const Value& parameter : sql.parameters) {
    fingerprint.AddField(parameter.is_null() ? "null" : "value");
    fingerprint.AddField(parameter.bytes());
  }
  if (options.login.user != catalog::kFirstAdministrator)
    fingerprint.AddField(std::to_string(Raw(options.login.user)));
  if (!options.transaction.empty()) fingerprint.AddField(options.transaction);
  return fingerprint.value();
}

Task<Result<Response>> ParseAndRun(RequestContext& request, SessionState& state,
                                   const SqlRequest& sql, ResultSink& sink) {
  WorkMeter meter = MeterOf(request);
  const std::vector<ParsedStatement> statements = CO_TRY(co_await ComputeMetered(
      request, meter, request.has_short_text(), [&] { return sql::Parse(sql.sql); }));
  if (statements.empty())
    co_return Error(sqlstate::kSyntaxError, "the request holds no SQL statement");
  const Script script{.statements = statements,
                      .text = sql.sql,
                      .parameters = sql.parameters,
                      .cancelled = request.options.cancelled};
  Response response = CO_TRY(co_await RunScript(request, state, script,
                                                {true, FingerprintOf(sql, request.options)}, sink));
  if (response.caution) response.warnings.push_back(response.caution->message());
  response.in_transaction = state.in_block();
  co_return response;
}

Task<Result<sql::Session>> NewSession(RequestContext& request) {
  Result<sql::Session> session = request.NewSession(*request.consensus.catalog());
  if (session.ok()) co_return session;
  co_return request.NewSession(
      *CO_TRY(co_await request.consensus.ReadStrict(request.patience.For())));
}

Task<Result<Response>> RunInOpenTransaction(RequestContext& request, const SqlRequest& sql,
                                            ResultSink& sink) {
  const RequestOptions& options = request.options;
  OpenTransactions& open = *request.services.open_transactions;
  std::unique_ptr<SessionState> state;
  if (options.begins_transaction) {
    state = std::make_unique<SessionState>(CO_TRY(co_await NewSession(request)));
    CO_TRY(open.Begin(options));
  } else {
    // The request that commits may be sent again, to any node.
    if (!options.label.empty()) {
      const auto latest = CO_TRY(co_await request.consensus.ReadStrict(request.patience.For()));
      if (auto answer = AnswerToRetry(request, *latest, FingerprintOf(sql, options)))
        co_return *answer;
    }
    state = CO_TRY(open.Take(options));
  }
  const Result<Response> response = co_await ParseAndRun(request, *state, sql, sink);
  // An error does not tell the client the name of a transaction that has just begun.
  if (!response.ok()) options.begins_transaction ? state->RollBack() : state->Fail();
  const Duration idle_limit = IdleLimit(*request.consensus.catalog(), state->session());
  open.Return(options, std::move(state), idle_limit);
  co_return response;
}

}  // namespace

Task<Result<Response>> RunSql(RequestContext& request, const SqlRequest& sql, ResultSink& sink) {
  CO_TRY(request.CheckOptions());
  // As it came, and decoded.
  constexpr size_t kCopiesOfText = 2;
  if (!request.has_short_text()) CO_TRY(request.memory.Reserve(kCopiesOfText * sql.sql.size()));
  if (!request.options.transaction.empty())
    co_return co_await RunInOpenTransaction(request, sql, sink);
  SessionState state(CO_TRY(co_await NewSession(request)));
  co_return co_await ParseAndRun(request, state, sql, sink);
}

}  // namespace colonnade::node
