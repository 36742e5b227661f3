#include "test/support/sim/cluster.h"

#include <fmt/ranges.h>

#include <memory>
#include <utility>

#include "base/async/promise.h"
#include "base/async/signal.h"
#include "base/types/text_output.h"

namespace colonnade::sim {
namespace {

constexpr Duration kLongestRequest = 10min;

class TextSink final : public node::ResultSink {
 public:
  void Begin(const std::vector<sql::ResultColumn>&, const sql::Session&) override {
    CHECK(rows.empty());
  }
  Status Consume(Batch batch, uint64_t) override {
    for (size_t row = 0; row < batch.rows; ++row) {
      std::vector<std::string>& values = rows.emplace_back();
      for (const Vector& column : batch.columns) values.push_back(ToText(column.Get(row)));
    }
    return Ok();
  }
  bool IsFull() const override { return false; }
  void WhenNotFull(Job resume) override { resume(); }

  std::vector<std::vector<std::string>> rows;
};

class UploadSource final : public sql::ByteSource {
 public:
  UploadSource(Clock& clock, const Upload& upload) : clock_(clock), upload_(upload) {}

  Task<Result<Buffer>> Next() override {
    co_await Sleep(clock_, 100us);
    const std::string_view piece =
        std::string_view(upload_.file).substr(sent_, upload_.piece_bytes);
    sent_ += piece.size();
    if (piece.empty() && upload_.cut_short) {
      co_return Error(sqlstate::kConnectionFailure, "the upload was cut short");
    }
    co_return Buffer::Copy(piece);
  }

 private:
  Clock& clock_;
  const Upload& upload_;
  size_t sent_ = 0;
};

// The node's end of a client's connection, which breaks if the process ends.
class Connection {
 public:
  explicit Connection(Promise<Result<Answer>> reply) : reply_(std::move(reply)) {}
  ~Connection() { Reply(Error(sqlstate::kOutcomeUnknown, "the node went away")); }
  void Reply(Result<Answer> answer) const { reply_.Set(std::move(answer)); }

 private:
  Promise<Result<Answer>> reply_;
};

Task<Result<Answer>> Perform(Host& host, node::Node& node, const Request& request) {
  if (const auto* upload = std::get_if<Upload>(&request)) {
    UploadSource source(host, *upload);
    co_return Answer{CO_TRY(co_await node.Load(upload->request, source))};
  }
  TextSink sink;
  node::Response response =
      CO_TRY(co_await node.Execute(std::get<node::SqlRequest>(request), sink));
  co_return Answer{std::move(response), std::move(sink.rows)};
}

Task<> Serve(Host& host, node::Node& node, Request request,
             std::unique_ptr<Connection> connection) {
  connection->Reply(co_await Perform(host, node, request));
}

Task<> ReportReadiness(node::Node& node, std::shared_ptr<std::optional<Status>> readiness) {
  *readiness = co_await node.CheckReady();
}

Task<> StopAfterHandOver(World& world, Host& host, node::Node& node) {
  co_await node.PrepareToStop();
  world.After(0s, [&host, incarnation = host.incarnation()] {
    if (host.incarnation() == incarnation) host.End(Crash::kKill);
  });
}

}  // namespace

std::string Answer::Text() const {
  std::string text;
  for (const std::vector<std::string>& row : rows) {
    text += fmt::format("{}{}", &row == rows.data() ? "" : "\n", fmt::join(row, "|"));
  }
  return text;
}

Cluster::Cluster(size_t founders, uint64_t seed, Begin begin)
    : world_(seed), clients_(world_.AddHost("clients")) {
  std::vector<std::string> peers;
  while (peers.size() < founders) peers.push_back(NewMachine().options.address);
  if (founders == 1) peers.clear();
  for (Machine& machine : machines_) machine.options.peers = peers;
  if (begin == Begin::kStopped) return;

  Status ready;
  for (size_t index = 0; index < founders && ready.ok(); ++index) ready = Start(index);
  if (ready.ok()) ready = WaitUntilReady();
  if (!ready.ok()) FailCheck(ready.error().ToString().c_str(), __FILE__, __LINE__);
}

Cluster::Machine& Cluster::NewMachine() {
  Host& host = world_.AddHost(fmt::format("n{}:7400", size()));
  return machines_.emplace_back(Machine{host, {.address = host.address()}});
}

size_t Cluster::AddMachine() {
  std::vector<std::string> others;
  for (const Machine& machine : machines_) others.push_back(machine.host.address());
  NewMachine().options.join = std::move(others);
  return size() - 1;
}

node::Node* Cluster::node(size_t index) {
  const Machine& machine = machines_[index];
  return machine.incarnation == machine.host.incarnation() ? machine.node : nullptr;
}

Status Cluster::Start(size_t index) {
  CHECK(node(index) == nullptr);
  Machine& machine = machines_[index];
  const World::Running running(world_, &machine.host);
  machine.host.SetAddress(machine.options.address);
  Result<std::unique_ptr<node::Node>> started =
      node::Node::Start(machine.host.runtime(), machine.options);
  if (!started.ok()) {
    machine.host.End(Crash::kKill);
    return started.error();
  }
  machine.node = &machine.host.Own(*std::move(started));
  machine.incarnation = machine.host.incarnation();
  if (machine.host.disk().halted()) machine.host.End(Crash::kKill);
  return Ok();
}

Status Cluster::Restart(size_t index, Crash crash) {
  host(index).End(crash);
  return Start(index);
}

void Cluster::StopCleanly(size_t index) {
  host(index).Spawn(StopAfterHandOver(world_, host(index), *node(index)));
}

std::optional<size_t> Cluster::Leader() {
  std::optional<size_t> leader;
  for (size_t index = 0; index < size(); ++index) {
    if (node(index) == nullptr || node(index)->status().role != node::Role::kLeader) continue;
    if (!leader || node(index)->status().term > node(*leader)->status().term) leader = index;
  }
  return leader;
}

Status Cluster::CheckReady(size_t index) {
  if (node(index) == nullptr) return Ok();
  const auto readiness = std::make_shared<std::optional<Status>>();
  host(index).Spawn(ReportReadiness(*node(index), readiness));
  if (world_.RunUntil([&] { return readiness->has_value(); })) return **readiness;
  return Error(sqlstate::kUnavailable, "it did not say");
}

Status Cluster::WaitUntilReady(Duration limit) {
  const Duration deadline = world_.now() + limit;
  for (size_t index = 0; index < size();) {
    const Status ready = CheckReady(index);
    if (ready.ok()) {
      ++index;
    } else if (world_.now() < deadline) {
      world_.RunFor(20ms);
    } else {
      return ready.error().While(fmt::format("waiting for node {}", index));
    }
  }
  return Ok();
}

Task<Result<Answer>> Cluster::Send(size_t index, Request request) {
  node::Node* const target = node(index);
  if (target == nullptr) co_return Error(sqlstate::kConnectionFailure, "node {} is down", index);
  const Promise<Result<Answer>> reply(clients_);
  Host& server = host(index);
  server.Post([&server, target, request = std::move(request),
               connection = std::make_unique<Connection>(reply)]() mutable {
    server.Spawn(Serve(server, *target, std::move(request), std::move(connection)));
  });
  co_return co_await reply.Wait();
}

Result<Answer> Cluster::Sql(size_t index, std::string sql, node::RequestOptions options) {
  return world_.Await(Send(index, node::SqlRequest{std::move(sql), {}, std::move(options)}),
                      kLongestRequest);
}

Result<Answer> Cluster::Load(size_t index, std::string table, std::string csv,
                             node::RequestOptions options) {
  Upload upload{{std::move(table), {}, std::move(options)}, std::move(csv)};
  return world_.Await(Send(index, std::move(upload)), kLongestRequest);
}

std::string Cluster::Query(size_t index, std::string sql, node::RequestOptions options) {
  const Result<Answer> answer = Sql(index, std::move(sql), std::move(options));
  return answer.ok() ? answer->Text() : "ERROR " + answer.error().ToString();
}

}  // namespace colonnade::sim
