#pragma once

#include <optional>

#include "node/cluster/access/authenticator.h"
#include "test/support/sim/cluster.h"

namespace colonnade::fuzz {

// A simulated node with a table `t` and a user `ann`, for a client to talk to.
class FreshNode {
 public:
  FreshNode();

  // Starts it anew if a client has changed anything.
  void Refresh();

  sim::World& world() { return cluster_->world(); }
  sim::Host& host() { return cluster_->host(0); }
  node::Node& node() { return *cluster_->node(0); }
  node::Authenticator& authenticator() { return *authenticator_; }

 private:
  sim::SimDisk original_;
  std::optional<sim::Cluster> cluster_;
  std::optional<node::Authenticator> authenticator_;
  Version version_ = 0;
};

}  // namespace colonnade::fuzz
