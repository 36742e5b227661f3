#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "base/callback.h"
#include "net/http/server.h"
#include "net/peer/transport.h"
#include "net/runtime/event_loop.h"
#include "net/runtime/thread.h"
#include "net/socket/port.h"

namespace colonnade::test {

// A node's port with all three protocols, served by a real event loop on another thread.
class LivePort {
 public:
  explicit LivePort(const std::string& address = "127.0.0.1:0");
  ~LivePort() { Stop(); }

  void Start(net::HttpHandler* handler, net::HttpLimits limits = {});
  // Ends the threads and the connections. Call it before destroying what they use.
  void Stop();
  // Runs the job on the loop, and waits for it.
  void Run(const Job& job);

  // Tells TSan that the loop's work so far came first, as it cannot see that from libuv's sockets.
  void CatchUp() {
    Run([] {});
  }

  uint16_t number() const { return number_; }
  net::EventLoop& loop() { return loop_; }
  net::PeerTransport& transport() { return transport_; }

 private:
  net::EventLoop loop_{2};
  net::PeerTransport transport_{loop_};
  std::optional<net::HttpServer> http_;
  std::unique_ptr<net::Port> port_;
  uint16_t number_;
  std::optional<net::Thread> thread_;
};

}  // namespace colonnade::test
