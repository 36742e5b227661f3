#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "base/buffer.h"

namespace colonnade {

// Each lane to a peer is a connection of its own, so that bulk data never delays a heartbeat.
enum class Lane : uint8_t { kControl, kData, kBulk };

struct Packet {
  static constexpr size_t kMaxBytes = size_t{64} << 20;

  Buffer header;   // A Protobuf message.
  Buffer payload;  // Bulk bytes that travel beside it, uncopied.
};

// Packets between nodes. One may be lost, delayed, reordered or repeated, but never arrives
// damaged. Addresses are "host:port". Event loop only.
class Network {
 public:
  class Receiver {
   public:
    virtual ~Receiver() = default;
    virtual void OnPacket(Packet packet) = 0;
    // A connection to the address was refused or broke. Only a hint, for failing over sooner.
    virtual void OnUnreachable(const std::string& address) = 0;
  };

  virtual ~Network() = default;

  // The receiver is never called from inside Send. Null stops delivery.
  virtual void SetReceiver(Receiver* receiver) = 0;
  // False if the packet was dropped at once, because too much is already queued for that lane.
  virtual bool Send(const std::string& address, Lane lane, Packet packet) = 0;
};

}  // namespace colonnade
