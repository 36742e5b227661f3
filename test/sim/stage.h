#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "base/async/signal.h"
#include "test/sim/findings.h"
#include "test/support/sim/cluster.h"

namespace colonnade::sim {

inline node::RequestOptions& OptionsOf(Request& request) {
  if (auto* upload = std::get_if<Upload>(&request)) return upload->request.options;
  return std::get<node::SqlRequest>(request).options;
}

// What the clients, the faults and the audit of one seed share.
struct Stage {
  Stage(size_t founders, uint64_t seed) : cluster(founders, seed, Cluster::Begin::kStopped) {}

  template <typename Items>
  auto Pick(const Items& items) {
    return *std::next(std::begin(items), random.Below(std::size(items)));
  }
  template <typename T>
  T Pick(std::initializer_list<T> items) {
    return items.begin()[random.Below(items.size())];
  }
  // The machines that have not been lost for good, whether or not they are up.
  std::vector<size_t> Machines() const {
    std::vector<size_t> machines;
    for (size_t index = 0; index < cluster.size(); ++index) {
      if (!retired.contains(index)) machines.push_back(index);
    }
    return machines;
  }
  size_t SomeMachine() { return Pick(Machines()); }
  Task<> Nap(Duration low, Duration high) { return Sleep(clients, world.Between(low, high)); }

  // Whether a fault or another client may have caused the error.
  bool Excuses(SqlState code) const {
    return code == sqlstate::kUnavailable || code == sqlstate::kOutcomeUnknown ||
           code == sqlstate::kConnectionFailure || code == sqlstate::kQueryCanceled ||
           code == sqlstate::kSerializationFailure ||
           excused_codes.contains(std::string(code.code()));
  }

  Findings findings;
  Cluster cluster;
  World& world = cluster.world();
  Host& clients = cluster.clients();
  Random& random = world.random();

  // So that faults can strike at the worst moments.
  Signal request_sent{clients, clients};
  Signal write_acknowledged{clients, clients};

  // Requests are what a seed costs, so they are handed out in bursts that last through a storm.
  uint64_t requests = 0;
  uint64_t requests_allowed = 0;
  Signal requests_granted{clients, clients};

  bool storming = false;
  // Whether a node's data may be destroyed, which tables must then have the copies to survive.
  bool loses_data = false;
  bool has_lost_data = false;
  // The errors that the faults so far excuse.
  std::set<std::string> excused_codes;
  std::set<size_t> retired;
  const bool keeps_history = random.Chance(0.5);  // For longer than the seed lasts.
  // Unless the nodes scrub, damage may lie unnoticed until something reads the damaged byte.
  const bool scrubs = random.Chance(0.5);
  std::set<std::pair<size_t, std::string>> rotten_files;
};

}  // namespace colonnade::sim
