#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/async/task.h"
#include "base/result.h"
#include "node/cluster/node.h"
#include "test/support/sim/world.h"

namespace colonnade::sim {

struct Answer {
  // A line for each row, with "|" between the values and no newline after the last.
  std::string Text() const;

  node::Response response;
  std::vector<std::vector<std::string>> rows;  // In PostgreSQL's text forms, or "NULL".
};

// A load with the file that it sends.
struct Upload {
  node::LoadRequest request;
  std::string file;
  size_t piece_bytes = size_t{64} << 10;
  bool cut_short = false;  // The connection breaks instead of the file ending.
};

using Request = std::variant<node::SqlRequest, Upload>;

// Nodes of the shipped code in a simulated world, numbered from 0. Node 0 is "n0:7400".
//
//   sim::Cluster cluster(3);
//   Must(cluster.Sql(0, "CREATE TABLE t (a int); INSERT INTO t VALUES (1)"));
//   cluster.host(0).End(sim::Crash::kPowerCut);
//   EXPECT_EQ(cluster.Query(1, "SELECT sum(a) FROM t"), "1");
class Cluster {
 public:
  enum class Begin : uint8_t { kReady, kStopped };

  // The founders, started and ready unless asked otherwise.
  explicit Cluster(size_t founders, uint64_t seed = 1, Begin begin = Begin::kReady);

  World& world() { return world_; }
  size_t size() const { return machines_.size(); }
  Host& host(size_t index) { return machines_[index].host; }
  // Null while it is down.
  node::Node* node(size_t index);
  // For its next start.
  node::NodeOptions& options(size_t index) { return machines_[index].options; }
  // Where clients' tasks run. It never fails.
  Host& clients() { return clients_; }

  // A machine that will join through the others, when it is started.
  size_t AddMachine();
  Status Start(size_t index);
  // Ends the node's process if there is one, and starts another.
  Status Restart(size_t index, Crash crash = Crash::kKill);
  // As on SIGTERM.
  void StopCleanly(size_t index);

  // The running node that leads in the highest term.
  std::optional<size_t> Leader();
  // Until every running node serves strict reads and writes.
  Status WaitUntilReady(Duration limit = 60s);

  // For tasks of clients(). kConnectionFailure if the node is down, which wrote nothing, and
  // kOutcomeUnknown if its process ends before it answers.
  Task<Result<Answer>> Send(size_t index, Request request);

  // These run the world until the answer comes.
  Result<Answer> Sql(size_t index, std::string sql, node::RequestOptions options = {});
  Result<Answer> Load(size_t index, std::string table, std::string csv,
                      node::RequestOptions options = {});
  // The answer's text, or "ERROR 42P01: message".
  std::string Query(size_t index, std::string sql, node::RequestOptions options = {});

 private:
  struct Machine {
    Host& host;
    node::NodeOptions options;
    node::Node* node = nullptr;
    uint64_t incarnation = 0;  // Of the host, while `node` lives.
  };

  Machine& NewMachine();
  Status CheckReady(size_t index);

  std::deque<Machine> machines_;
  World world_;  // Goes first, with the tasks that use the members above.
  Host& clients_;
};

}  // namespace colonnade::sim
