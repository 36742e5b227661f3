#include "node/cluster/requests/load_request.h"

#include "node/cluster/requests/system_tables.h"
#include "node/cluster/requests/table_sink.h"
#include "node/cluster/requests/transaction.h"
#include "sql/statement.h"

namespace colonnade::node {
namespace {

// Passes a file through, taking its fingerprint and ending it if the request is stopped.
class WatchedSource final : public sql::ByteSource {
 public:
  WatchedSource(const RequestContext& request, const LoadRequest& load, sql::ByteSource& file)
      : request_(request), file_(file) {
    fingerprint_.AddField(request.options.database);
    fingerprint_.AddField(load.table);
  }

  Task<Result<Buffer>> Next() override {
    if (ended_) co_return Buffer();
    Buffer piece = CO_TRY(co_await file_.Next());
    CO_TRY(request_.CheckNotStopped());
    if (!request_.options.label.empty()) fingerprint_.Add(piece.view());
    ended_ = piece.empty();
    co_return piece;
  }

  // Reads whatever is left.
  Task<Result<uint64_t>> FingerprintOfAll() {
    while (!ended_) CO_TRY(co_await Next());
    co_return fingerprint_.value();
  }

 private:
  const RequestContext& request_;
  sql::ByteSource& file_;
  Fingerprint fingerprint_;
  bool ended_ = false;
};

}  // namespace

Task<Result<Response>> RunLoad(RequestContext& request, const LoadRequest& load,
                               sql::ByteSource& file) {
  CO_TRY(request.CheckOptions());
  WatchedSource source(request, load, file);
  const catalog::CatalogPtr snapshot =
      CO_TRY(co_await request.consensus.ReadStrict(request.patience.For()));
  if (AnswerToRetry(request, *snapshot, 0)) {
    const uint64_t fingerprint = CO_TRY(co_await source.FingerprintOfAll());
    if (auto answer = AnswerToRetry(request, *snapshot, fingerprint)) co_return *answer;
    co_return Error(sqlstate::kSerializationFailure, "the label expired during the upload");
  }

  const sql::Session session = CO_TRY(request.NewSession(*snapshot));
  const sql::BindContext binding{*snapshot, session, SystemTableColumns(), {}};
  const ObjectId table = CO_TRY(sql::ResolveTable(load.table, binding));
  Transaction transaction(request, snapshot);
  CO_TRY(co_await transaction.PrepareToWrite());

  TableSink sink(request, transaction, table, request.runtime.random.Next());
  const sql::LoadContext context{request.runtime.executor, request.memory, binding};
  Result<sql::LoadSummary> summary =
      co_await sql::LoadFile(context, *snapshot->tables.at(table), load.file, source, sink);
  CO_TRY(co_await sink.Close(summary.ok() ? Ok() : summary.error()));

  const uint64_t fingerprint = CO_TRY(co_await source.FingerprintOfAll());
  co_return co_await transaction.Commit({.row_count = summary->rows_loaded,
                                         .rows_rejected = summary->rows_rejected,
                                         .warnings = std::move(summary->warnings)},
                                        fingerprint);
}

}  // namespace colonnade::node
