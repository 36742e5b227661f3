#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "node/cluster/control/consensus.h"
#include "test/support/sim/world.h"

namespace colonnade::node::control {

// Control planes, with no data plane above them, in a simulated world. Node 0 is "n0:7400". A write
// is an empty commit under a label, so the labels in a catalog show what it has applied.
class Rig {
 public:
  enum class Begin : uint8_t { kReady, kStopped };

  explicit Rig(size_t founders, uint64_t seed = 1, Begin begin = Begin::kReady);

  sim::World& world() { return world_; }
  sim::SimNetwork& network() { return world_.network(); }
  size_t size() const { return machines_.size(); }
  sim::Host& host(size_t node) { return machines_[node].host; }
  sim::SimDisk& disk(size_t node) { return host(node).disk(); }
  NodeOptions& options(size_t node) { return machines_[node].options; }
  bool IsUp(size_t node) const;
  Consensus& operator[](size_t node);
  Instant In(size_t node, Duration time) { return host(node).Now() + time; }

  // A machine that joins through `seed` when it is started.
  size_t Add(size_t seed = 0);
  // Adds one, starts it and waits until it serves.
  size_t Join(size_t seed = 0, std::string zone = "", bool observer = false);
  Status Start(size_t node);
  void Stop(size_t node, sim::Crash crash = sim::Crash::kKill);
  void Restart(size_t node, sim::Crash crash = sim::Crash::kKill);
  void Move(size_t node, const std::string& address);

  // The running node that leads in the highest term, now or as soon as there is one.
  std::optional<size_t> FindLeader();
  size_t Leader();
  size_t Follower(size_t nth = 0);
  // The voters' addresses without the port, as the leader sees them: "n0 n1 n2".
  std::string Voters();
  bool Eventually(const Callback<bool()>& condition, Duration limit = 30s);

  // Each runs the world until it is done. A write is retried until its node has applied it.
  bool Write(size_t node, const std::string& label, Duration limit = 10s);
  void WriteMany(size_t node, size_t count);
  void Set(std::string_view setting, std::string_view value);
  Result<catalog::CatalogPtr> Read(size_t node, Duration limit = 10s);
  // Whether a strict read there shows the write.
  bool Shows(size_t node, const std::string& label);
  // Whether all running nodes come to one catalog, with every acknowledged write in it.
  bool Converges();

  std::vector<std::string> FilesOf(size_t node, std::string_view prefix);
  std::map<std::string, std::string> Contents(size_t node);
  // Flips a bit where the text stands in a file of the log.
  void DamageLogAt(size_t node, std::string_view text);
  void Remove(size_t node, std::string_view prefix);
  size_t CountLogged(std::string_view text) const;

 private:
  struct Machine {
    sim::Host& host;
    NodeOptions options;
    Consensus* consensus = nullptr;
    uint64_t incarnation = 0;
  };

  Machine& NewMachine();
  bool Commit(size_t node, const std::string& label, std::string_view setting,
              std::string_view value, Duration limit);

  std::deque<Machine> machines_;
  std::vector<std::string> logged_;
  std::vector<std::string> acknowledged_;
  uint64_t sequence_ = 0;
  sim::World world_;
};

}  // namespace colonnade::node::control
