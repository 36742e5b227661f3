#pragma once

#include <memory>
#include <string_view>

#include "net/runtime/event_loop.h"
#include "net/socket/port.h"
#include "test/support/sim/world.h"

namespace colonnade::fuzz {

// A real port on the loopback address, in front of a simulated world. Both run on this thread.
class Wire {
 public:
  Wire();

  // A client connects, sends the bytes, and leaves once the server has fallen silent.
  void Converse(sim::World& world, std::string_view bytes, net::Protocol serve);

  net::EventLoop& loop() { return loop_; }

 private:
  Task<> Serve(net::Stream& stream);
  void Turn();

  net::EventLoop loop_{1};
  std::unique_ptr<net::Port> port_;
  net::Protocol serve_;
  bool has_ended_ = false;
};

}  // namespace colonnade::fuzz
