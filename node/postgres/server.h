#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "base/async/signal.h"
#include "base/async/task.h"
#include "net/postgres/channel.h"
#include "net/postgres/frontend.h"
#include "node/cluster/access/authenticator.h"
#include "node/cluster/node.h"
#include "sql/pg_catalog/backends.h"

namespace colonnade::node::postgres {

class Session;

// A node's side of the PostgreSQL protocol. It outlives the tasks that it serves with. Event loop
// only, but for the calls of sql::Backends.
class Server final : public sql::Backends {
 public:
  static constexpr size_t kMaxConnections = 4096;

  Server(Clock& clock, Executor& executor, Node& node, Authenticator& authenticator,
         size_t connection_limit)
      : clock_(clock),
        executor_(executor),
        node_(node),
        authenticator_(authenticator),
        connection_limit_(connection_limit),
        client_left_(executor, clock) {}

  Task<> Serve(net::Stream& stream);
  // Turns new clients away, lets running statements go on for `grace`, and ends every session.
  Task<> Drain(Duration grace);

  std::vector<Backend> List() const override;
  void Signal(int32_t pid, bool terminate) override;

 private:
  struct Client {
    Backend shown;
    uint32_t secret = 0;
    Session* session = nullptr;  // Null while it connects.
  };
  class Seat;

  Task<Status> Converse(net::postgres::Channel& channel);
  Task<Result<std::unique_ptr<Connection>>> Connect(const net::postgres::Startup& startup,
                                                    catalog::Login login, int32_t pid);
  Task<> WaitForClients(Duration patience);

  Clock& clock_;
  Executor& executor_;
  Node& node_;
  Authenticator& authenticator_;
  const size_t connection_limit_;
  bool draining_ = false;
  colonnade::Signal client_left_;

  mutable std::mutex mutex_;  // Held to change the clients, and to read them on other threads.
  std::map<int32_t, Client> clients_;
};

}  // namespace colonnade::node::postgres
