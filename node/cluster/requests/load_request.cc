#include "node/cluster/requests/load_request.h"

#include "node/cluster/access/authorize.h"
#include "node/cluster/loads/load_files.h"
#include "node/cluster/requests/fingerprint.h"
#include "node/cluster/requests/system_tables.h"
#include "node/cluster/tables/statement_sequences.h"
#include "node/cluster/transactions/row_writer.h"
#include "node/cluster/transactions/scan_into.h"
#include "node/cluster/transactions/transaction.h"
#include "node/cluster/workload/activity.h"
#include "node/cluster/workload/admit.h"
#include "node/cluster/workload/workload.h"
#include "sql/load/infer/infer.h"
#include "sql/load/preview.h"
#include "sql/statement.h"

namespace colonnade::node {
namespace {

// Passes the files through, taking their fingerprint and ending them if the request is stopped.
// Their names and the form's boundary are left out, as a retry may have others.
class WatchedUpload final : public sql::Upload {
 public:
  WatchedUpload(const RequestContext& request, const LoadRequest& load, sql::ByteSource& body)
      : request_(request), upload_(sql::OpenUpload(body, load.file)) {
    fingerprint_.AddField(request.options.database);
    fingerprint_.AddField(load.table);
  }

  Task<Result<std::optional<sql::UploadedFile>>> NextFile() override {
    while (in_file_) CO_TRY(co_await Next());
    std::optional<sql::UploadedFile> file = CO_TRY(co_await upload_->NextFile());
    in_file_ = file.has_value();
    if (in_file_) fingerprint_.AddField(std::to_string(bytes_));
    co_return file;
  }

  Task<Result<Buffer>> Next() override {
    if (!in_file_) co_return Buffer();
    Buffer piece = CO_TRY(co_await upload_->Next());
    CO_TRY(request_.CheckNotStopped());
    if (!request_.options.label.empty()) fingerprint_.Add(piece.view());
    bytes_ += piece.size();
    in_file_ = !piece.empty();
    co_return piece;
  }

  // Reads whatever is left.
  Task<Result<uint64_t>> FingerprintOfAll() {
    while (CO_TRY(co_await NextFile())) continue;
    co_return fingerprint_.value();
  }

 private:
  const RequestContext& request_;
  const std::unique_ptr<sql::Upload> upload_;
  Fingerprint fingerprint_;
  uint64_t bytes_ = 0;
  bool in_file_ = false;
};

Task<Result<ObjectId>> CreateTable(RequestContext& request, const std::string& text,
                                   const sql::BindContext& binding, Transaction& transaction) {
  const auto parsed = CO_TRY(sql::Parse(text));
  sql::Statement statement = CO_TRY(sql::Bind(*parsed.front(), binding));
  CO_TRY(co_await Authorize(request, binding.catalog, binding.catalog.version, binding.session,
                            statement));
  const ObjectId table = CO_TRY(co_await transaction.Define(request, *statement.changes.front()));
  for (const auto& change : std::span(statement.changes).subspan(1))
    CO_TRY(co_await transaction.Define(request, *change));
  co_return table;
}

Result<std::unique_ptr<RowWriter>> WriterFor(RequestContext& request, Transaction& transaction,
                                             const catalog::Table& table, bool upsert) {
  WriteJob job{.request = request,
               .transaction = transaction,
               .write = {.table = table.id},
               .replaces = upsert,
               .is_load = true};
  if (!upsert) return RowWriter::Make(std::move(job));
  const catalog::Key* key = table.keys.size() == 1 ? table.keys.data() : table.primary_key();
  if (key == nullptr) {
    return Error(sqlstate::kInvalidColumnReference,
                 "on_conflict=update needs a primary key, and table \"{}\" has none", table.name);
  }
  job.write.on_conflict = {.arbiters = {static_cast<size_t>(key - table.keys.data())}};
  return RowWriter::Make(std::move(job));
}

// Another transaction wrote one of the load's keys first. The file is gone, but its rows are in the
// parts that it staged, so they are written again while everyone else waits.
Task<Result<Response>> LoadAgain(RequestContext& request, const LoadRequest& load,
                                 Transaction& transaction, const catalog::Table& table,
                                 Response response, uint64_t fingerprint) {
  CO_TRY(co_await transaction.FlushAll(request));
  const auto loaded_as = transaction.catalog().tables.at(table.id);
  const tablet::TableChanges loaded = CO_TRY(co_await request.data.tables.OpenChanges(
      transaction.catalog(), {loaded_as}, transaction.snapshot_version(), request.patience));
  CO_TRY(co_await transaction.ClaimFirst(request, {.tables = {{table.id, false}}}));
  const catalog::Table* now = transaction.catalog().FindTable(table.id);
  if (now == nullptr || now->since != table.since) co_return Conflict();
  const std::unique_ptr<RowWriter> writer =
      CO_TRY(WriterFor(request, transaction, *now, load.upsert));
  CO_TRY(co_await writer->Close(co_await ScanInto(request, loaded.added, *writer)));
  co_return co_await transaction.Commit(request, std::move(response), fingerprint);
}

Task<Result<sql::LoadSummary>> Settled(StatementSequences& sequences,
                                       Task<Result<sql::LoadSummary>> loading) {
  const Result<sql::LoadSummary> summary = co_await std::move(loading);
  CO_TRY(co_await sequences.Finish(summary.ok() ? Ok() : summary.error()));
  co_return summary;
}

void Report(const sql::LoadSummary& summary, Response& response) {
  response.row_count = summary.rows_loaded;
  response.rows_rejected = summary.rows_rejected;
  response.warnings.insert(response.warnings.end(), summary.warnings.begin(),
                           summary.warnings.end());
}

Task<Result<Response>> LoadAdmitted(RequestContext& request, const LoadRequest& load,
                                    sql::ByteSource& file, catalog::CatalogPtr snapshot,
                                    sql::Session session) {
  MeteredSource metered(request, file);
  WatchedUpload source(request, load, metered);
  if (!load.file.dry_run && AnswerToRetry(request, *snapshot, 0)) {
    const uint64_t fingerprint = CO_TRY(co_await source.FingerprintOfAll());
    if (auto answer = AnswerToRetry(request, *snapshot, fingerprint)) co_return *answer;
    co_return Error(sqlstate::kSerializationFailure, "the label expired during the upload");
  }

  const sql::BindContext binding{*snapshot, session, SystemTableColumns(), {}};
  const sql::LoadContext context{request.runtime.executor, request.memory, binding,
                                 request.services.workload->spill()};
  Transaction transaction(request.services, snapshot);
  Response response;
  Result<ObjectId> table = sql::ResolveTable(load.table, binding);
  std::optional<sql::InferredUpload> inferred;
  if (load.file.create && !table.ok() && table.error().code() == sqlstate::kUndefinedTable) {
    inferred = CO_TRY(co_await sql::InferFromUpload(context, load.file, source));
    response.create_table = inferred->table.CreateTableSql(load.table);
    response.warnings = std::move(inferred->table.warnings);
    table = co_await CreateTable(request, response.create_table, binding, transaction);
  }
  const std::shared_ptr<const catalog::Table> target =
      transaction.catalog().tables.at(CO_TRY(table));
  session.catalog = snapshot;
  DrawnValues drawn;
  StatementSequences sequences(request, transaction, session, drawn);
  StagedParts staged;
  const auto load_into = [&](sql::RowSink& sink) {
    return Settled(sequences,
                   LoadFiles(request, context, *target, inferred ? *inferred->files : source, sink,
                             load.file.dry_run ? nullptr : &transaction, staged));
  };

  if (load.file.dry_run) {
    sql::Preview preview;
    Report(CO_TRY(co_await load_into(preview)), response);
    response.first_rows = preview.ToJson(*target);
    response.version = snapshot->version;
    co_return response;
  }

  const std::unique_ptr<RowWriter> writer =
      CO_TRY(WriterFor(request, transaction, *target, load.upsert));
  const Result<sql::LoadSummary> summary = co_await load_into(*writer);
  CO_TRY(co_await writer->Close(summary.ok() ? Ok() : summary.error()));
  for (const auto& [tablet, part] : staged) CO_TRY(transaction.Add(tablet, part));
  NoteRejectedRows(request, *summary);
  Report(*summary, response);

  const uint64_t fingerprint = CO_TRY(co_await source.FingerprintOfAll());
  transaction.NoteWrite();
  Result<Response> committed = co_await transaction.Commit(request, response, fingerprint);
  if (committed.ok() || committed.error().code() != sqlstate::kSerializationFailure || inferred ||
      target->keys.empty() || !transaction.has_changes()) {
    co_return committed;
  }
  co_return co_await LoadAgain(request, load, transaction, *target, std::move(response),
                               fingerprint);
}

}  // namespace

Task<Result<Response>> RunLoad(RequestContext& request, const LoadRequest& load,
                               sql::ByteSource& file) {
  CO_TRY(request.CheckOptions());
  const catalog::CatalogPtr snapshot =
      CO_TRY(co_await request.consensus.ReadStrict(request.patience.For()));
  const sql::Session session = CO_TRY(request.NewSession(*snapshot));
  CO_TRY(co_await Authorize(request, *snapshot, session, load));
  Admitted admitted = CO_TRY(co_await AdmitLoad(request, session, load.table));
  Result<Response> response = co_await LoadAdmitted(request, load, file, snapshot, session);
  if (response.ok() && (load.file.dry_run || response->duplicate)) {
    using enum ActivityRecord::State;
    admitted.Finish(0);
    request.activity->record().state = load.file.dry_run ? kDryRun : kDuplicate;
  } else {
    admitted.Finish(response.ok() ? Result<uint64_t>(response->row_count) : response.error());
  }
  co_return response;
}

}  // namespace colonnade::node
