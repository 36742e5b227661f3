#include "node/cluster/workload/admit.h"

#include "base/types/utf8.h"
#include "node/cluster/metered.h"
#include "node/cluster/workload/demand.h"
#include "node/cluster/workload/workload.h"

namespace colonnade::node {
namespace {

constexpr size_t kMostTextBytes = 4096;

ActivityRecord RecordOf(const RequestContext& request, const sql::Session& session) {
  std::string_view text = request.text;
  size_t size = std::min(text.size(), kMostTextBytes);
  while (size > 0 && size < text.size() && IsContinuationByte(text[size])) --size;
  return {.role = request.options.login.user,
          .user = session.session_user,
          .database = session.database,
          .text = std::string(text.substr(0, size)),
          .label = request.options.label};
}

// The reason for a stop is the request's to give.
Status Explained(const RequestContext& request, Status outcome) {
  if (!outcome.ok()) TRY(request.CheckNotStopped());
  return outcome;
}

Task<Result<Admitted>> AwaitTurn(RequestContext& request, Admitted admitted, Demand demand) {
  const Status started = Explained(request, co_await request.activity->Admit(demand));
  if (started.ok()) co_return admitted;
  admitted.Finish(started.error());
  co_return started.error();
}

}  // namespace

Admitted::Admitted(RequestContext& request, ActivityRecord record)
    : request_(request),
      activity_(std::make_unique<Activity>(*request.services.workload, std::move(record),
                                           request.memory, request.options.cancelled)) {
  request.activity = activity_.get();
  request.workspace = &activity_->workspace();
}

Admitted::Admitted(Admitted&& other) noexcept = default;

Admitted::~Admitted() {
  if (activity_ == nullptr) return;
  request_.activity = nullptr;
  request_.workspace = nullptr;
}

void Admitted::Finish(const Result<uint64_t>& rows) { activity_->Finish(rows); }

Task<Result<Admitted>> Admit(RequestContext& request, const sql::Session& session,
                             const sql::Statement& statement) {
  CO_TRY(request.CheckNotStopped());
  const catalog::Catalog& catalog = *session.catalog;
  ActivityRecord record = RecordOf(request, session);
  if (statement.copy && statement.copy->direction == sql::Copy::Direction::kIn) {
    record.table = catalog.tables.at(statement.copy->table)->name;
  }
  Admitted admitted(request, std::move(record));
  Demand demand = GlanceAtDemand(statement, catalog);
  if (demand == Demand::kUnknown && !request.services.workload->HasRoomForLarge()) {
    WorkMeter meter = MeterOf(request);
    const Result<Demand> estimate = co_await ComputeMetered(
        request, meter, false,
        [&]() -> Result<Demand> { return EstimateDemand(statement, catalog, session); });
    if (estimate.ok()) demand = *estimate;
  }
  co_return co_await AwaitTurn(request, std::move(admitted), demand);
}

Task<Result<Admitted>> AdmitLoad(RequestContext& request, const sql::Session& session,
                                 std::string table) {
  ActivityRecord record = RecordOf(request, session);
  record.kind = ActivityRecord::Kind::kLoad;
  record.table = std::move(table);
  return AwaitTurn(request, Admitted(request, std::move(record)), Demand::kLittle);
}

Task<Result<Buffer>> MeteredSource::Next() {
  Buffer piece = CO_TRY(co_await file_.Next());
  CO_TRY(Explained(request_, co_await request_.activity->NoteBytesRead(piece.size())));
  co_return piece;
}

void NoteRejectedRows(RequestContext& request, const sql::LoadSummary& summary) {
  ActivityRecord& record = request.activity->record();
  record.rows_rejected = summary.rows_rejected;
  if (summary.rejected.empty()) return;
  record.rejected = std::make_shared<const std::vector<sql::RejectedRow>>(summary.rejected);
}

}  // namespace colonnade::node
