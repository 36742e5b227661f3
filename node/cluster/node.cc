#include "node/cluster/node.h"

#include "node/cluster/control/consensus.h"
#include "node/cluster/control/identity.h"
#include "node/cluster/control/image_file.h"
#include "node/cluster/data/data_plane.h"
#include "node/cluster/requests/client_connection.h"
#include "node/cluster/requests/load_request.h"
#include "node/cluster/requests/request_log.h"
#include "node/cluster/requests/sql_request.h"
#include "node/cluster/services.h"
#include "node/cluster/workload/budget.h"
#include "tablet/store/segment_files.h"

namespace colonnade::node {
namespace {

class ClusterNode final : public Node {
 public:
  ClusterNode(Runtime runtime, size_t memory_limit, std::unique_ptr<Consensus> consensus,
              std::unique_ptr<tablet::PartStore> store)
      : runtime_(runtime),
        store_(std::move(store)),
        consensus_(std::move(consensus)),
        services_(runtime, memory_limit, *consensus_, *store_) {}

  Task<Result<Response>> Execute(SqlRequest request, ResultSink& sink) override {
    RequestContext context(services_, std::move(request.options), request.sql);
    const Instant start = context.runtime.clock.Now();
    Result<Response> response = co_await RunSql(context, request, sink);
    RecordStatements(context, context.runtime.clock.Now() - start, response);
    co_return response;
  }

  Task<Result<Response>> Load(LoadRequest request, sql::ByteSource& file) override {
    RequestContext context(services_, request.options);
    const Instant start = context.runtime.clock.Now();
    Result<Response> response = co_await RunLoad(context, request, file);
    RecordLoad(context.runtime.clock.Now() - start, response);
    co_return response;
  }

  Task<Result<std::unique_ptr<Connection>>> Connect(RequestOptions options,
                                                    sql::Session session) override {
    return OpenConnection(services_, std::move(options), std::move(session));
  }

  Services& services() override { return services_; }
  NodeStatus status() const override { return consensus_->status(); }
  catalog::CatalogPtr catalog() const override { return consensus_->catalog(); }

  Task<Status> CheckReady() override {
    CO_TRY(co_await consensus_->ReadStrict(runtime_.clock.Now() + 500ms));
    if (services_.data->committer.is_open()) co_return Ok();
    co_return Error(sqlstate::kUnavailable, "this node cannot commit writes yet");
  }

  Task<> PrepareToStop() override { return consensus_->StepAside(); }

 private:
  Runtime runtime_;
  // Outlives the calls from peers that the consensus may still be serving.
  std::unique_ptr<tablet::PartStore> store_;
  std::unique_ptr<Consensus> consensus_;
  Services services_;
};

}  // namespace

Result<std::unique_ptr<Node>> Node::Start(Runtime runtime, NodeOptions options) {
  const size_t memory_limit = options.memory_limit;
  const size_t cache_bytes = MemoryBudget::CacheBytes(memory_limit);
  // The identity carries the whole directory's format, and a newer one must be left as it is.
  const Result<control::Identity> identity = control::ReadIdentity(runtime.disk);
  if (!identity.ok() && identity.error().code() == sqlstate::kFeatureNotSupported)
    return identity.error();
  TRY(control::CheckImagesSupported(runtime.disk));
  std::unique_ptr<tablet::PartStore> store = TRY(tablet::PartStore::Recover(runtime, cache_bytes));
  const bool is_new = !identity.ok() && identity.error().code() == sqlstate::kUndefinedFile;
  if (is_new &&
      (store->memstore_bytes() > 0 || !TRY(tablet::RecoverSegmentFiles(runtime.disk)).empty())) {
    // A new cluster would delete these rows, or take them for parts of its own that have their
    // names.
    return Error(sqlstate::kDataCorrupted, "the data directory has table data but no file \"{}\"",
                 control::kIdentityPath)
        .WithHint(
            "empty the directory to start as a new node; if it has a catalog and no other node is "
            "left, run `node recover`");
  }
  // Last, as it sets the pools to work, and so could not be dropped after a later failure.
  std::unique_ptr<Consensus> consensus = TRY(Consensus::Start(runtime, std::move(options)));
  return std::make_unique<ClusterNode>(runtime, memory_limit, std::move(consensus),
                                       std::move(store));
}

}  // namespace colonnade::node
