#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/async/task.h"
#include "base/runtime/runtime.h"
#include "node/cluster/control/driver.h"
#include "node/cluster/control/identity.h"
#include "node/cluster/control/router.h"
#include "node/cluster/options.h"

namespace colonnade::node::control {

// How this node gets its place in a cluster and keeps it: by founding one, by asking to join, and
// by telling the others when it has moved. Event loop only.
class Admission {
 public:
  Admission(Runtime runtime, NodeOptions options, Identity identity, Router& router,
            Driver& driver);

  // Returns once the node knows its cluster and has started Raft, or has retired.
  Task<> Enter();
  // Announces this node, if the cluster may not know it as it is. Call it now and then.
  void Poll();

  const Identity& identity() const { return identity_; }
  Seat seat() const;
  bool is_seated() const;

 private:
  // What the node at an address said of itself.
  struct Greeting {
    Seat seat;
    ClusterId cluster;
    uint64_t run;
    std::vector<std::string> peers;
    raft::ConfigurationPtr founding;
  };
  struct Invitation {
    ClusterId cluster;
    raft::ConfigurationPtr founding;  // Null unless this node is a founder.
  };
  using Greetings = std::map<std::string, Result<Greeting>>;

  bool is_founder() const;
  Task<Result<Message>> AnswerHello(NodeId from, Message request);
  Task<Result<Greeting>> Greet(std::string address);
  Task<> GreetInto(std::string address, Greetings& greetings, Promise<bool> done, size_t expected);
  Task<Greetings> GreetSeeds();
  Result<Invitation> Decide(const Greetings& greetings);
  Task<Status> FindCluster();
  Task<Status> SettleAddress();
  Task<Status> CheckSeeds();
  Task<> Remember(Identity identity);
  Task<> Announce(std::string address);
  void Explain(const Error& obstacle);

  Runtime runtime_;
  const NodeOptions options_;
  Identity identity_;
  Router& router_;
  Driver& driver_;
  const uint64_t run_;
  NodeId founder_{};  // The last would-be founder that asked.
  bool is_invited_ = false;
  std::set<std::string> announcing_;
  Instant explain_at_;
  TaskScope tasks_;
};

// Whether the flags let this node find a cluster, if it has none.
Status CheckOptions(const NodeOptions& options, const Identity& identity);

}  // namespace colonnade::node::control
