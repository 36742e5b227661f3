// From a portal to the rows and the tag that the client gets.
#include <algorithm>
#include <array>
#include <utility>

#include "net/postgres/backend.h"
#include "node/cluster/services.h"
#include "node/postgres/copy_input.h"
#include "node/postgres/session.h"
#include "sql/binder/session_settings.h"

namespace colonnade::node::postgres {
namespace {

namespace wire = net::postgres;

// So few values are encoded sooner than another thread could be asked.
constexpr size_t kInlineCells = 256;

constexpr std::array<std::string_view, 7> kCountedTags = {"SELECT", "UPDATE", "DELETE", "MERGE",
                                                          "COPY",   "FETCH",  "MOVE"};

}  // namespace

Task<Status> Session::RunPortal(Portal& portal, Request request) {
  const Prepared& statement = *portal.statement;
  CO_TRY(CheckTransaction(statement));
  if (cancellation_) co_return *cancellation_;
  text_ = statement.text;
  if (statement.session_statement) co_return co_await RunSessionStatement(portal, request);
  if (sql::CopyDirectionOf(*statement.parsed)) co_return co_await RunCopy(portal, request);
  if (sql::IsTransactionControl(*statement.parsed)) {
    const sql::Statement bound =
        CO_TRY(sql::Bind(*statement.parsed, {*node_.catalog(), connection_->session(), {}}));
    co_await portals_.Expect(*bound.command, transaction_failed());
  }
  if (portal.execution == nullptr) CO_TRY(co_await Start(portal, request));
  RowEncoder writer(portal.formats, request.simple);
  const uint64_t rows = CO_TRY(co_await Fetch(portal, request.rows, &writer));
  if (rows == request.rows) {
    wire::AppendMark(wire::Mark::kPortalSuspended, channel_.out());
    co_return Ok();
  }
  const Response& response = **portal.execution->outcome();
  Complete(response, portal.execution->columns() ? rows : response.row_count);
  if (sql::EndsTransaction(*statement.parsed) && connection_->state() == Connection::State::kIdle) {
    portals_.AfterCommit();
  }
  co_return Ok();
}

Task<Status> Session::RunCopy(Portal& portal, Request request) {
  const sql::Copy copy = *CO_TRY(co_await connection_->Describe(*portal.statement->parsed,
                                                                portal.statement->parameter_types))
                              .copy;
  RowEncoder writer(copy);
  CopyInput input(channel_, copy, IdlePatience());
  copies_in_ = copy.direction == sql::Copy::Direction::kIn;
  // A Sync that comes before the data is ignored, and so does not end the transaction.
  if (copies_in_ && !request.simple) request.last = false;
  const Status started = co_await Start(portal, request, copies_in_ ? &input : nullptr);
  Result<uint64_t> rows = uint64_t{0};
  if (started.ok()) rows = co_await Fetch(portal, kAllRows, copies_in_ ? nullptr : &writer);
  co_await Stop(portal);
  if (input.fatal() && !fatal_) fatal_ = input.fatal();
  if (std::exchange(copies_in_, false) && !fatal_) channel_.stream().InterruptReads(std::nullopt);
  CO_TRY(started);
  CO_TRY(rows);
  const Response& response = **portal.execution->outcome();
  Complete(response, response.row_count);
  co_return Ok();
}

// If the rows may be fetched bit by bit, it returns once the connection is free for other
// statements.
Task<Status> Session::Start(Portal& portal, Request request, sql::ByteSource* input) {
  const Prepared& statement = *portal.statement;
  const bool in_steps = request.rows != kAllRows;
  const bool suspendable = in_steps && statement.only_reads && !portal.held;
  const bool stores = in_steps && !suspendable;
  const Script script = {.statements = {&statement.parsed, 1},
                         .text = *statement.text,
                         .parameters = portal.parameters,
                         .more_follow = suspendable || !request.last || portals_.any_running(),
                         .suspendable = suspendable,
                         .input = input};
  portal.execution = std::make_unique<Execution>(executor_, node_.services().memory, stores,
                                                 statement.columns ? &*statement.columns : nullptr);
  Execution& execution = *portal.execution;
  if (cancellation_) execution.Cancel(*cancellation_);
  executions_.Spawn(execution.Run(*connection_, script));
  if (!in_steps) co_return Ok();
  awaited_ = &execution;
  co_await execution.WaitFor(stores ? Execution::Stage::kEnded : Execution::Stage::kBegun);
  awaited_ = nullptr;
  if (execution.failed() && (stores || !execution.columns()))
    co_return execution.outcome()->error();
  co_return Ok();
}

// Fewer rows than were asked for mean that the statement has succeeded. No writer drops them.
Task<Result<uint64_t>> Session::Fetch(Portal& portal, uint64_t rows, RowEncoder* writer) {
  Execution& execution = *portal.execution;
  connection_->NoteActivity();
  // The connection cannot time a portal that it may find suspended, so each fetch is timed here.
  Timer timeout;
  if (const int64_t limit = connection_->session().statement_timeout_ms;
      limit > 0 && portal.statement->only_reads) {
    timeout = Timer(clock_, clock_.Now() + limit * 1ms, [this] {
      Cancel(Error(sqlstate::kQueryCanceled, "canceling statement due to statement timeout"));
    });
  }
  awaited_ = &execution;
  if (cancellation_) execution.Cancel(*cancellation_);
  uint64_t fetched = 0;
  Status status;
  bool begun = false;
  do {
    if (rows > 0) co_await execution.WaitFor(Execution::Stage::kRows);
    const std::vector<Batch> batches = execution.Take(rows - fetched);
    if (batches.empty() && execution.failed()) status = execution.outcome()->error();
    if (status.ok() && writer != nullptr && execution.columns() && !std::exchange(begun, true)) {
      writer->Begin(*execution.columns(), execution.zone(), channel_.out());
    }
    if (batches.empty()) break;
    for (const Batch& batch : batches) fetched += batch.rows;
    if (writer != nullptr) status = co_await Send(batches, *writer);
  } while (status.ok() && fetched < rows);
  awaited_ = nullptr;
  portal.position += fetched;
  CO_TRY(status);
  if (begun) writer->End(channel_.out());
  co_return fetched;
}

Task<Status> Session::Send(const std::vector<Batch>& batches, RowEncoder& writer) {
  const Batch& first = batches.front();
  if (batches.size() == 1 && first.rows * first.columns.size() <= kInlineCells &&
      first.EstimateBytes() <= kOnLoopBytes) {
    CO_TRY(writer.Append(first, channel_.out()));
  } else {
    channel_.Write(CO_TRY(co_await Offload(executor_, Pool::kCompute, [&]() -> Result<Buffer> {
      std::string messages;
      for (const Batch& batch : batches) TRY(writer.Append(batch, messages));
      return Buffer::Copy(messages);
    })));
  }
  co_return co_await channel_.WaitForRoom();
}

void Session::Complete(const Response& response, uint64_t rows) {
  std::string& out = channel_.out();
  if (!response.warnings.empty() || response.caution) {
    const std::string least =
        sql::ShowSessionSetting("client_min_messages", connection_->session())->value;
    for (const std::string& notice : response.warnings) {
      if (least == "error" || least == "warning") break;
      wire::AppendReport(wire::Severity::kNotice, Error(SqlState("00000"), "{}", notice), "", out);
    }
    if (response.caution && least != "error")
      wire::AppendReport(wire::Severity::kWarning, *response.caution, "", out);
  }
  std::string tag = response.tag;
  if (tag == "INSERT") {
    tag += fmt::format(" 0 {}", rows);
  } else if (std::ranges::count(kCountedTags, tag) > 0) {
    tag += fmt::format(" {}", rows);
  }
  wire::AppendCommandComplete(tag, out);
}

}  // namespace colonnade::node::postgres
