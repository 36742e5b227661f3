#include "node/cluster/loads/load_files.h"

#include <algorithm>
#include <list>
#include <memory>

#include "base/async/promise.h"
#include "base/types/ascii.h"
#include "node/cluster/loads/file_service.h"
#include "node/cluster/loads/file_sink.h"
#include "node/cluster/query/part_sink.h"
#include "sql/load/input/peekable_source.h"

namespace colonnade::node {
namespace {

// A smaller file would leave small segments, and is not worth its messages.
constexpr size_t kLeastBytesToDelegate = size_t{4} << 20;

// Each holds the beginning of its file in this node's memory.
constexpr size_t kMostDelegated = 8;

// Each takes a range of the transaction's part ids.
constexpr size_t kMostTurns = UINT32_MAX / 2 / kPartsOfOneWriter;

// A sequence needs the coordinator too.
bool TakesPlainAppends(const catalog::Table& table) {
  return TakesRowsOnAnyNode(table) &&
         std::ranges::none_of(table.columns, [](const catalog::Column& column) {
           return Lowered(column.default_sql).find("nextval") != std::string::npos;
         });
}

class FileRun {
 public:
  FileRun(RequestContext& request, const sql::LoadContext& context, const catalog::Table& table,
          sql::RowSink& sink, Transaction* spread_in, StagedParts& staged)
      : request_(request),
        context_(context),
        table_(table),
        sink_(sink),
        transaction_(TakesPlainAppends(table) ? spread_in : nullptr),
        staged_(staged) {}

  Task<Result<sql::LoadSummary>> Run(sql::Upload& upload) {
    Status status = co_await Feed(upload);
    while (!delegated_.empty()) {
      unwanted_ = !status.ok();
      Status collected = co_await Collect(delegated_.begin());
      if (status.ok()) status = std::move(collected);
    }
    CO_TRY(status);
    co_return std::move(total_);
  }

 private:
  struct Delegated {
    Delegated(const sql::LoadContext& context, sql::UploadedFile uploaded, uint64_t place,
              NodeId node)
        : bytes(context),
          file(std::move(uploaded)),
          number(place),
          worker(node),
          loaded(context.executor) {}

    sql::load::Spool bytes;
    const sql::UploadedFile file;
    const uint64_t number;
    const NodeId worker;
    const Promise<std::optional<FileService::Loaded>> loaded;
  };

  Task<Status> Feed(sql::Upload& upload) {
    for (uint64_t number = 0;; ++number) {
      std::optional<sql::UploadedFile> file = CO_TRY(co_await upload.NextFile());
      if (!file) co_return Ok();
      for (auto one = delegated_.begin(); one != delegated_.end();) {
        if (const auto done = one++; done->loaded.is_set()) CO_TRY(co_await Collect(done));
      }
      const NodeId worker = file->name.empty() ? NodeId{} : FindIdleWorker();
      sql::load::PeekableSource bytes(upload);
      if (worker == NodeId{} || CO_TRY(co_await bytes.Peek(kLeastBytesToDelegate)).is_whole_file) {
        CO_TRY(co_await LoadHere(*file, number, bytes));
        continue;
      }
      CO_TRY(co_await transaction_->PrepareToWrite(request_));
      std::list<Delegated> next;
      CO_TRY(
          co_await next.emplace_back(context_, std::move(*file), number, worker).bytes.Fill(bytes));
      delegated_.splice(delegated_.end(), next);
      tasks_.Spawn(Delegate(delegated_.back()));
    }
  }

  // The nodes take turns.
  NodeId FindIdleWorker() {
    if (transaction_ == nullptr || delegated_.size() == kMostDelegated || turn_ == kMostTurns)
      return {};
    std::vector<NodeId> idle;
    for (const auto& [id, member] : transaction_->catalog().members) {
      if (id != request_.consensus.self() && request_.consensus.peers().IsAlive(id) &&
          std::ranges::count(delegated_, id, &Delegated::worker) == 0) {
        idle.push_back(id);
      }
    }
    return idle.empty() ? NodeId{} : idle[turn_++ % idle.size()];
  }

  Task<> Delegate(Delegated& one) {
    one.loaded.Set(co_await request_.services.files->Delegate(
        request_,
        {one.worker, one.bytes, one.file.options, transaction_->catalog(), table_.id,
         context_.binding.session, transaction_->NextPartId(kPartsOfOneWriter)},
        unwanted_));
  }

  Task<Status> Collect(std::list<Delegated>::iterator one) {
    Status status;
    if (std::optional<FileService::Loaded> loaded = co_await one->loaded.Wait()) {
      sql::AddOutcome(total_, one->file.name, std::move(loaded->summary));
      staged_.insert(staged_.end(), loaded->parts.begin(), loaded->parts.end());
    } else if (!unwanted_) {
      status = request_.CheckNotStopped();
      if (status.ok()) status = co_await LoadHere(one->file, one->number, one->bytes);
    }
    delegated_.erase(one);
    co_return status;
  }

  Task<Status> LoadHere(sql::UploadedFile file, uint64_t number, sql::ByteSource& bytes) {
    // Or a random default would repeat its values in every file.
    sql::Session session = context_.binding.session;
    session.random_seed = request_.runtime.random.Next();
    const sql::BindContext& shared = context_.binding;
    const sql::BindContext binding{shared.catalog, session, shared.system_tables, {}};
    const sql::LoadContext context{context_.executor, context_.memory, binding, context_.spill};
    file.options.max_errors -= total_.rows_rejected;
    FileSink sink(sink_, number, *request_.options.cancelled);
    Result<sql::LoadSummary> summary =
        co_await sql::LoadFile(context, table_, file.options, bytes, sink);
    if (!summary.ok()) {
      const Error error = file.name.empty() ? summary.error() : summary.error().While(file.name);
      if (total_.rows_rejected == 0) co_return error;
      co_return error.WithDetail(
          fmt::format("Earlier files had used {} of max_errors.", total_.rows_rejected));
    }
    sql::AddOutcome(total_, file.name, std::move(*summary));
    co_return Ok();
  }

  RequestContext& request_;
  const sql::LoadContext& context_;
  const catalog::Table& table_;
  sql::RowSink& sink_;
  Transaction* const transaction_;  // Null if every file is loaded here.
  StagedParts& staged_;
  sql::LoadSummary total_;
  std::list<Delegated> delegated_;
  size_t turn_ = 0;
  bool unwanted_ = false;
  TaskScope tasks_;
};

}  // namespace

Task<Result<sql::LoadSummary>> LoadFiles(RequestContext& request, const sql::LoadContext& context,
                                         const catalog::Table& table, sql::Upload& upload,
                                         sql::RowSink& sink, Transaction* spread_in,
                                         StagedParts& staged) {
  FileRun run(request, context, table, sink, spread_in, staged);
  co_return co_await run.Run(upload);
}

}  // namespace colonnade::node
