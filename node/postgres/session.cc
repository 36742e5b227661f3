#include "node/postgres/session.h"

#include <utility>

#include "base/work_meter.h"
#include "net/postgres/backend.h"
#include "node/cluster/services.h"
#include "sql/binder/setting_table.h"

namespace colonnade::node::postgres {
namespace {

namespace wire = net::postgres;

// A pipeline or script whose statements need not wait must not keep the event loop to itself.
constexpr size_t kStepsPerTurn = 64;

Task<> Yield(Executor& executor) {
  const Promise<bool> turn(executor);
  turn.SetFromAnyThread(true);
  co_await turn.Wait();
}

// The trees and the text stay charged for as long as one of the statements is kept.
Result<std::vector<ParsedStatement>> ParseCharged(std::string_view text, MemoryAccount& memory) {
  struct Charged {
    explicit Charged(MemoryAccount& account) : meter(account) {}
    WorkMeter meter;
    std::vector<ParsedStatement> statements;
  };
  const auto charged = std::make_shared<Charged>(memory);
  charged->statements = TRY(charged->meter.Run([&] {
    WorkMeter::Hold(text.size());
    return sql::Parse(text);
  }));
  std::vector<ParsedStatement> statements;
  statements.reserve(charged->statements.size());
  for (const ParsedStatement& one : charged->statements)
    statements.emplace_back(charged, one.get());
  return statements;
}

}  // namespace

Task<Status> Session::Run() {
  net::Stream& stream = channel_.stream();
  stream.OnEnd([this, &stream] {
    // A client may send its last statements and leave without waiting for them.
    if (stream.failed() || !channel_.Peek())
      Cancel(Error(sqlstate::kQueryCanceled, "the client has gone"));
  });
  const Status ended = co_await Converse();
  stream.OnEnd({});
  co_await portals_.CloseAll();
  co_return ended;
}

Task<Status> Session::Converse() {
  AnnounceReady();
  for (size_t count = 1; !fatal_; ++count) {
    if (count % kStepsPerTurn == 0) co_await Yield(executor_);
    // A cancel request means nothing while the session waits for its client.
    const bool was_idle = synchronized_ || !channel_.Peek();
    const Result<wire::Message> message = co_await channel_.Read(IdlePatience());
    if (!message.ok() && message.error().code() == net::kTimedOut) {
      if (synchronized_ && connection_->state() == Connection::State::kIdle) {
        co_return Error(sqlstate::kIdleSessionTimeout,
                        "terminating connection due to idle-session timeout");
      }
      co_return Error(sqlstate::kIdleInTransactionTimeout,
                      "terminating connection due to idle-in-transaction timeout");
    }
    CO_TRY(message.ok() ? Ok() : message.error());
    if (was_idle) cancellation_.reset();
    if (message->type == 'X') co_return Ok();
    if (std::string_view("cdf").find(message->type) != std::string_view::npos)
      continue;  // Of a failed COPY.
    if (skips_to_sync_ && message->type != 'S') continue;

    if (std::exchange(synchronized_, false)) on_state_("active");
    const Status handled = co_await Handle(*message);
    // A session that must end first answers for what it may have committed, as an error would tell
    // the client that nothing was written.
    const bool is_last_step = fatal_ && message->type == 'E' && channel_.Peek() == 'S';
    const bool ends_exchange =
        is_last_step || message->type == 'Q' || message->type == 'S' || message->type == 'F';
    if (!handled.ok()) co_await Report(handled.error());
    skips_to_sync_ = !handled.ok() && !ends_exchange;
    text_.reset();
    if (ends_exchange && (handled.ok() || !fatal_)) co_await Synchronize();
    CO_TRY(co_await channel_.WaitForRoom());
  }
  co_return *fatal_;
}

Duration Session::IdlePatience() const {
  const sql::Session& settings = connection_->session();
  const bool idle = synchronized_ && connection_->state() == Connection::State::kIdle;
  int64_t limit = idle ? 0 : settings.idle_in_transaction_timeout_ms;
  if (limit == 0) limit = settings.idle_session_timeout_ms;
  return limit == 0 ? net::kForever : limit * 1ms;
}

Task<Status> Session::Handle(const wire::Message& message) {
  switch (message.type) {
    case 'Q':
      co_return co_await SimpleQuery(message.body);
    case 'P':
      co_return co_await Parse(message.body);
    case 'B':
      co_return co_await Bind(message.body);
    case 'D':
      co_return Describe(message.body);
    case 'E':
      co_return co_await Execute(message.body);
    case 'C':
      co_return co_await Close(message.body);
    case 'F':
      co_return Error(sqlstate::kFeatureNotSupported, "fast-path function calls are not supported");
    default:  // Flush or Sync.
      channel_.Flush();
      co_return Ok();
  }
}

Task<> Session::Report(const Error& error) {
  // The user has been dropped, or may no longer log in.
  if (error.code() == sqlstate::kInvalidAuthorization && !fatal_) fatal_ = error;
  if (connection_->state() == Connection::State::kIdle) co_await portals_.RollBack();
  connection_->Fail();
  if (fatal_ && error.code() == sqlstate::kOutcomeUnknown) fatal_ = error;
  if (fatal_) co_return;
  wire::AppendReport(wire::Severity::kError, error, text_ == nullptr ? std::string_view() : *text_,
                     channel_.out());
}

Task<> Session::Synchronize() {
  if (connection_->state() == Connection::State::kIdle) {
    co_await portals_.BeforeCommit();
    const Status committed = co_await connection_->Sync();
    if (!committed.ok()) co_await Report(committed.error());
    portals_.AfterCommit();
    if (!committed.ok() && fatal_) co_return;
  }
  AnnounceReady();
}

void Session::AnnounceReady() {
  size_t place = 0;
  for (const sql::SessionSetting& setting : sql::AllSessionSettings()) {
    if (!setting.reported) continue;
    std::string value = setting.ValueIn(connection_->session());

    const bool is_new = place == reported_.size();
    std::string& told = is_new ? reported_.emplace_back() : reported_[place];
    ++place;
    if (!is_new && told == value) continue;
    wire::AppendParameterStatus(setting.name, value, channel_.out());
    told = std::move(value);
  }
  using enum wire::TransactionStatus;
  const bool idle = connection_->state() == Connection::State::kIdle;
  wire::AppendReady(idle ? kIdle : transaction_failed() ? kFailed : kInBlock, channel_.out());
  on_state_(idle                   ? "idle"
            : transaction_failed() ? "idle in transaction (aborted)"
                                   : "idle in transaction");
  channel_.Flush();
  synchronized_ = true;
}

void Session::Cancel(const Error& reason) {
  cancellation_ = reason;
  if (awaited_ != nullptr) awaited_->Cancel(reason);
  if (copies_in_ && !fatal_) channel_.stream().InterruptReads(reason);
}

void Session::Terminate(const Error& reason) {
  if (!fatal_) fatal_ = reason;
  channel_.stream().InterruptReads(reason);
}

Status Session::CheckTransaction(const Prepared& statement) const {
  if (!transaction_failed() || statement.parsed == nullptr ||
      sql::EndsTransaction(*statement.parsed))
    return Ok();
  return InFailedTransaction();
}

Task<Result<std::vector<ParsedStatement>>> Session::ParseText(std::string_view text) {
  text_ = std::make_shared<const std::string>(text);
  if (text.size() <= kOnLoopBytes) co_return sql::Parse(text);
  co_return co_await Offload(executor_, Pool::kCompute, [text, &memory = node_.services().memory] {
    return ParseCharged(text, memory);
  });
}

Task<Status> Session::SimpleQuery(std::string_view body) {
  statements_.erase("");
  co_await portals_.Close("");
  const std::vector<ParsedStatement> script =
      CO_TRY(co_await ParseText(CO_TRY(Checked(wire::DecodeText(body)))));
  if (script.empty()) wire::AppendMark(wire::Mark::kEmptyQuery, channel_.out());
  const std::shared_ptr<const std::string> text = text_;
  for (size_t i = 0; i < script.size(); ++i) {
    if (fatal_) co_return *fatal_;
    text_ = text;
    Portal portal = {std::make_shared<const Prepared>(text, script[i],
                                                      CO_TRY(sql::AsSessionStatement(script[i])))};
    const Status ran = co_await RunPortal(portal, {.simple = true, .last = i + 1 == script.size()});
    co_await Stop(portal);
    CO_TRY(ran);
    CO_TRY(co_await channel_.WaitForRoom());
    if ((i + 1) % kStepsPerTurn == 0) co_await Yield(executor_);
  }
  co_return Ok();
}

}  // namespace colonnade::node::postgres
