#pragma once

#include <array>
#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/async/task.h"
#include "base/runtime/network.h"
#include "net/peer/frame_seal.h"
#include "net/peer/handshake.h"
#include "net/runtime/event_loop.h"
#include "net/socket/stream.h"

namespace colonnade::net {

class Certificates;

// The real Network. A node dials one connection for each lane to each peer, when it first has
// something to send, and only writes to it; what it receives comes on the connections that others
// dialled. What is queued when a connection fails is lost.
class PeerTransport final : public Network {
 public:
  // A lane takes no packet while this much is unsent, so a frozen peer costs bounded memory.
  static constexpr std::array<size_t, 3> kQueueBytes = {16 << 20, 64 << 20, 64 << 20};

  explicit PeerTransport(EventLoop& loop) : loop_(loop) {}

  // Before any use. With a handshake, only peers that pass it are heard or spoken to; with
  // certificates, peers are dialled with TLS. Either may be null, and both outlive the transport.
  void Secure(const Handshake* handshake, const Certificates* certificates);

  void SetReceiver(Receiver* receiver) override { receiver_ = receiver; }
  bool Send(const std::string& address, Lane lane, Packet packet) override;

  // Delivers the packets of a connection that a peer dialled.
  Task<> Serve(Stream& stream);

 private:
  struct Link {
    void Write(Packet packet);
    size_t unsent_bytes() const { return stream ? stream->unsent_bytes() : waiting_bytes; }

    bool active = false;  // A task is running it.
    std::shared_ptr<Stream> stream;
    std::optional<FrameSeal> seal;
    std::vector<Packet> waiting;  // For the connection.
    size_t waiting_bytes = 0;
  };

  Task<> RunLink(const std::string& address, Link& link);
  Task<Status> ConnectAndHold(const std::string& address, Link& link);
  Task<Status> Deliver(Stream& stream);
  void Complain(const std::string& message);

  EventLoop& loop_;
  const Handshake* handshake_ = nullptr;
  const Certificates* certificates_ = nullptr;
  std::map<std::string, Instant> complaints_;  // The recent ones, which are not logged again.
  Receiver* receiver_ = nullptr;
  std::map<std::string, std::array<Link, 3>> links_;  // By address and lane.
  TaskScope tasks_;
};

}  // namespace colonnade::net
