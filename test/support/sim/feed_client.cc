#include "test/support/sim/feed_client.h"

#include <fmt/format.h>

#include <sstream>
#include <utility>

#include "base/async/signal.h"
#include "base/types/text_output.h"

namespace colonnade::sim {
namespace {

using tablet::ChangeKind;

class CallSink final : public node::FeedSink {
 public:
  CallSink(Clock& clock, FeedCall& call) : clock_(clock), call_(call) {}

  void Begin() override { call_.has_begun = true; }
  Task<Status> Consume(node::FeedBatch batch) override {
    call_.batches.push_back(std::move(batch));
    while (call_.is_stalled) co_await Sleep(clock_, 10ms);
    co_return Ok();
  }

 private:
  Clock& clock_;
  FeedCall& call_;
};

Task<> Serve(Clock& clock, node::Node& node, node::FeedRequest request,
             std::shared_ptr<FeedCall> call) {
  CallSink sink(clock, *call);
  call->outcome = co_await node::RunFeed(node.services(), std::move(request), sink);
}

std::string LineAt(const Batch& rows, size_t row) {
  std::vector<std::string> values;
  for (const Vector& column : rows.columns) values.push_back(ToText(column.Get(row)));
  return fmt::format("{}", fmt::join(values, "|"));
}

}  // namespace

std::shared_ptr<FeedCall> StartFeed(Cluster& cluster, size_t node, node::FeedRequest request) {
  const auto call = std::make_shared<FeedCall>();
  cluster.host(node).Spawn(
      Serve(cluster.host(node), *cluster.node(node), std::move(request), call));
  return call;
}

std::shared_ptr<FeedCall> ReadFeed(Cluster& cluster, size_t node, node::FeedRequest request) {
  const std::shared_ptr<FeedCall> call = StartFeed(cluster, node, std::move(request));
  CHECK(cluster.world().RunUntil([&] { return call->outcome.has_value(); }));
  return call;
}

Status FeedCopy::Apply(const node::FeedBatch& batch, const Callback<void(Version)>& on_commit) {
  size_t next_old = 0;
  size_t next_new = 0;
  for (const tablet::Change& change : batch.changes) {
    const auto wrong = [&](std::string_view how) {
      return Error(sqlstate::kInternalError, "version {} {}", change.version, how);
    };
    if (change.version <= version_) return wrong("came again");
    if (last_ && change.version != last_->version) return wrong("began before the last one ended");
    if (last_ && last_->kind >= ChangeKind::kDelete && change.kind < ChangeKind::kDelete)
      return wrong("alters or truncates after its rows");
    last_ = change;
    if (change.kind == ChangeKind::kAlter) Alter(batch);
    if (change.kind == ChangeKind::kTruncate) pending_.clear();
    if (change.kind == ChangeKind::kDelete || change.kind == ChangeKind::kUpdate) {
      const std::string line = LineAt(batch.old_rows, next_old++);
      if (!pending_.extract(line)) return wrong("removes the absent row " + line);
    }
    if (change.kind == ChangeKind::kInsert || change.kind == ChangeKind::kUpdate) {
      pending_.insert(LineAt(batch.new_rows, next_new++));
    }
    if (change.kind == ChangeKind::kCommit) {
      committed_ = pending_;
      version_ = change.version;
      last_.reset();
      on_commit(version_);
    }
  }
  return Ok();
}

void FeedCopy::Disconnect() {
  pending_ = committed_;
  last_.reset();
}

void FeedCopy::Alter(const node::FeedBatch& batch) {
  for (const std::string& line : std::exchange(pending_, {})) {
    std::vector<std::string> earlier;
    std::istringstream fields(line);
    for (std::string field; std::getline(fields, field, '|');) earlier.push_back(field);
    std::vector<std::string> values;
    for (const catalog::Column& column : batch.table->columns) {
      const std::optional<size_t> place = batch.earlier->FindColumn(column.id);
      const Value fill = column.missing_value ? Value::OfBytes(column.type, *column.missing_value)
                                              : Value::Null(column.type);
      values.push_back(place ? earlier.at(*place) : ToText(fill));
    }
    pending_.insert(fmt::format("{}", fmt::join(values, "|")));
  }
}

}  // namespace colonnade::sim
