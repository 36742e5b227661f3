#pragma once

#include <string>

#include "base/async/task.h"
#include "net/runtime/event_loop.h"
#include "node/cluster/access/authenticator.h"
#include "node/cluster/node.h"

namespace colonnade::node {

struct FirstPassword {
  std::string given;   // By the operator. If it is empty, one is made,
  std::string key;     // from this and the cluster's random id, so that all founders make the same,
  std::string folder;  // and written to the data directory, which users know by this name.
  bool is_founder = false;
};

// Gives the first administrator a password unless it has had one, and then lets logins begin.
Task<> SettleFirstPassword(net::EventLoop& loop, Node& node, Authenticator& authenticator,
                           FirstPassword first);

}  // namespace colonnade::node
