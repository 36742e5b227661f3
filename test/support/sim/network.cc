#include "test/support/sim/network.h"

#include <algorithm>

#include "base/checksum.h"
#include "test/support/sim/world.h"

namespace colonnade::sim {

void SimNetwork::Isolate(const Host& host) {
  for (const Host& other : world_.hosts()) {
    if (&other == &host) continue;
    Block(host, other);
    Block(other, host);
  }
}

void SimNetwork::Heal() {
  for (auto& [ends, link] : links_) {
    link.blocked = false;
    link.delay = {};
  }
}

bool SimNetwork::Send(Host& from, const std::string& address, Lane lane, Packet packet) {
  Random& random = world_.random();
  if (random.Chance(faults_.refusal)) return false;
  ++packets_sent_;
  bytes_sent_ += packet.header.size() + packet.payload.size();
  world_.Trace(Crc32c(packet.payload.view(), Crc32c(packet.header.view())));

  Host* to = world_.FindHost(address);
  if (to != nullptr && LinkOf(from, *to).blocked) return true;
  if (to == nullptr || to->receiver_ == nullptr) {
    ReportUnreachable(from, address);
    return true;
  }
  LinkOf(from, *to).connected = true;
  if (random.Chance(faults_.duplication)) Carry(from, *to, lane, packet);
  if (!random.Chance(faults_.loss)) Carry(from, *to, lane, std::move(packet));
  return true;
}

void SimNetwork::Carry(Host& from, Host& to, Lane lane, Packet packet) {
  Link& link = LinkOf(from, to);
  Duration arrival =
      world_.now() + link.delay + world_.Between(faults_.min_delay, faults_.max_delay);
  if (world_.random().Chance(faults_.straggling)) {
    arrival += world_.Between(0us, faults_.straggler_delay);
  } else {
    Duration& last = link.last_arrival[static_cast<size_t>(lane)];
    arrival = last = std::max(arrival, last);
  }
  Job deliver = [&link, &to, packet = std::move(packet)]() mutable {
    if (!link.blocked && to.receiver_ != nullptr) to.receiver_->OnPacket(std::move(packet));
  };
  world_.events_.Add(arrival, {.host = &to, .job = std::move(deliver)});
}

void SimNetwork::ReportUnreachable(Host& to, const std::string& address) {
  Job report = [&to, address] {
    if (to.receiver_ != nullptr) to.receiver_->OnUnreachable(address);
  };
  world_.events_.Add(world_.now() + world_.Between(faults_.min_delay, faults_.max_delay),
                     {.host = &to, .job = std::move(report)});
}

void SimNetwork::BreakConnectionsTo(const Host& host) {
  for (Host& peer : world_.hosts()) {
    if (std::exchange(LinkOf(peer, host).connected, false) && !LinkOf(host, peer).blocked) {
      ReportUnreachable(peer, host.address());
    }
  }
}

}  // namespace colonnade::sim
