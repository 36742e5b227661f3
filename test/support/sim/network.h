#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <utility>

#include "base/runtime/clock.h"
#include "base/runtime/network.h"

namespace colonnade::sim {

class Host;
class World;

// Chances are for each packet. Without faults, each lane of a link keeps its order.
struct NetworkFaults {
  double loss = 0;
  double refusal = 0;  // Send returns false, as when a queue is full.
  double duplication = 0;
  double straggling = 0;  // It comes up to `straggler_delay` late, and is overtaken.
  Duration straggler_delay = 200ms;
  Duration min_delay = 20us;
  Duration max_delay = 200us;
};

// The wires between the hosts of a world.
class SimNetwork {
 public:
  explicit SimNetwork(World& world) : world_(world) {}

  NetworkFaults& faults() { return faults_; }
  // One way only, also for packets in flight.
  void Block(const Host& from, const Host& to) { LinkOf(from, to).blocked = true; }
  void Isolate(const Host& host);
  void Slow(const Host& from, const Host& to, Duration delay) { LinkOf(from, to).delay = delay; }
  // Undoes the three above. The faults stay.
  void Heal();

  uint64_t packets_sent() const { return packets_sent_; }
  uint64_t bytes_sent() const { return bytes_sent_; }

 private:
  friend class Host;

  struct Link {
    bool blocked = false;
    bool connected = false;
    Duration delay{};
    std::array<Duration, 3> last_arrival{};  // By lane.
  };

  Link& LinkOf(const Host& from, const Host& to) { return links_[{&from, &to}]; }
  bool Send(Host& from, const std::string& address, Lane lane, Packet packet);
  void Carry(Host& from, Host& to, Lane lane, Packet packet);
  void ReportUnreachable(Host& to, const std::string& address);
  void BreakConnectionsTo(const Host& host);

  World& world_;
  NetworkFaults faults_;
  std::map<std::pair<const Host*, const Host*>, Link> links_;  // Its order decides nothing.
  uint64_t packets_sent_ = 0;
  uint64_t bytes_sent_ = 0;
};

}  // namespace colonnade::sim
