#include "node/cluster/workload/roll_call.h"

#include <array>
#include <charconv>

#include "node/cluster/control/protocol.h"
#include "sql/load/load.h"
#include "sql/redact.h"

namespace colonnade::node {
namespace {

void Describe(const ActivityRecord& record, pb::Activity& told) {
  constexpr std::array kStates = {"queued",   "running", "finished", "failed",
                                  "canceled", "dry_run", "duplicate"};
  using Milliseconds = std::chrono::duration<double, std::milli>;
  told.set_id(record.id);
  told.set_is_fragment(record.kind == ActivityRecord::Kind::kFragment);
  told.set_user(record.user);
  told.set_database(record.database);
  told.set_text(sql::Redact(record.text));
  told.set_label(record.label);
  told.set_table(record.table);
  told.set_state(kStates[Raw(record.state)]);
  if (record.error) {
    told.set_error_code(std::string(record.error->code().code()));
    // A message may quote the statement.
    if (told.text() == record.text) told.set_error(record.error->message());
  }
  told.set_started_micros(record.started_micros);
  told.set_elapsed_ms(Milliseconds(record.elapsed).count());
  told.set_queued_ms(Milliseconds(record.queued).count());
  told.set_progress(record.progress);
  told.set_rows(record.rows);
  told.set_rows_processed(record.rows_processed);
  told.set_memory_bytes(record.memory_bytes);
  told.set_peak_memory_bytes(record.peak_memory_bytes);
  told.set_spilled_bytes(record.spilled_bytes);
  told.set_bytes_read(record.bytes_read);
  told.set_rows_rejected(record.rows_rejected);
}

void Describe(const sql::RejectedRow& row, pb::Activity::Rejected& told) {
  told.set_file(row.file);
  told.set_place(row.place);
  told.set_column(row.column);
  told.set_error_code(std::string(row.error.code().code()));
  told.set_error(row.error.message());
  told.set_record(row.record);
}

pb::WorkloadReport Describe(const std::vector<ActivityRecord>& records,
                            pb::AskWorkload::Subject subject) {
  pb::WorkloadReport report;
  for (const ActivityRecord& record : records) {
    const bool is_wanted = subject == pb::AskWorkload::QUERIES
                               ? record.kind != ActivityRecord::Kind::kLoad
                               : !record.table.empty();
    if (!is_wanted) continue;
    pb::Activity& told = *report.add_activities();
    Describe(record, told);
    if (subject != pb::AskWorkload::REJECTED_ROWS || record.rejected == nullptr) continue;
    for (const sql::RejectedRow& row : *record.rejected) Describe(row, *told.add_rejected());
  }
  return report;
}

}  // namespace

RollCall::RollCall(Runtime runtime, Consensus& consensus, Workload& workload)
    : runtime_(runtime), consensus_(consensus), workload_(workload) {
  consensus.peers().OnCall(Service::kAskWorkload,
                           [this](NodeId, Message message) { return Serve(std::move(message)); });
}

Task<RollCall::Reports> RollCall::AskAll(pb::AskWorkload question) {
  std::map<NodeId, Promise<Result<pb::WorkloadReport>>> asked;
  const catalog::CatalogPtr catalog = consensus_.catalog();
  for (const auto& [id, member] : catalog->members) {
    if (id != consensus_.self() && !consensus_.peers().IsAlive(id)) continue;
    tasks_.Spawn(Ask(id, question, asked.try_emplace(id, runtime_.executor).first->second));
  }
  Reports reports;
  for (const auto& [id, report] : asked) reports.emplace(id, co_await report.Wait());
  co_return reports;
}

Task<> RollCall::Ask(NodeId member, pb::AskWorkload question,
                     Promise<Result<pb::WorkloadReport>> report) {
  if (member == consensus_.self()) co_return report.Set(co_await Answer(std::move(question)));
  report.Set(control::ParseAnswer<pb::WorkloadReport>(
      co_await consensus_.peers().Call(member, Service::kAskWorkload, Lane::kData,
                                       control::Pack(question), runtime_.clock.Now() + 3s)));
}

Task<Result<Message>> RollCall::Serve(Message message) {
  const auto question = CO_TRY(control::Parse<pb::AskWorkload>(message.body));
  co_return control::Pack(CO_TRY(co_await Answer(question)));
}

Task<Result<pb::WorkloadReport>> RollCall::Answer(pb::AskWorkload question) {
  pb::WorkloadReport report;
  if (question.subject() == pb::AskWorkload::CANCEL) {
    report.set_found(CO_TRY(workload_.Cancel(question.id(), catalog::RoleId{question.caller()})));
  } else if (question.subject() == pb::AskWorkload::MEMORY) {
    const MemoryBudget::Use use = workload_.budget().use();
    report.set_limit_bytes(use.limit);
    report.set_request_bytes(use.requests);
    report.set_memstore_bytes(use.memstore);
    report.set_cache_bytes(use.cache);
    report.set_spill_bytes(workload_.spill_bytes());
  } else {
    const std::vector<ActivityRecord> records = workload_.List();
    // Not behind the queries: the list is wanted most when they fill the compute pool.
    report = co_await Offload(runtime_.executor, Pool::kDisk,
                              [&] { return Describe(records, question.subject()); });
  }
  co_return report;
}

Task<Status> RollCall::Cancel(std::string_view id, catalog::RoleId caller) {
  uint64_t number = 0;
  const char* end = id.data() + id.size();
  if (std::from_chars(id.data(), end, number, 16).ptr != end) number = 0;
  pb::AskWorkload question;
  question.set_subject(pb::AskWorkload::CANCEL);
  question.set_id(number);
  question.set_caller(Raw(caller));
  Status outcome = Error(sqlstate::kUndefinedObject, "no query with the id \"{}\" is running", id)
                       .WithHint("system.queries and system.loads list them");
  for (const auto& [member, report] : co_await AskAll(question)) {
    if (report.ok() && report->found()) co_return Ok();
    if (!report.ok()) outcome = report.error();
  }
  co_return outcome;
}

}  // namespace colonnade::node
