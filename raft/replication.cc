// How a leader brings each other log into line with its own.
#include <algorithm>
#include <utility>

#include "raft/core.h"

namespace colonnade::raft {

void Core::Rewind(Progress& peer, Index next) {
  peer.next = next;
  peer.probing = true;
  ++peer.attempt;
  peer.in_flight.clear();
  peer.in_flight_bytes = 0;
  peer.told_commit = 0;
}

void Core::Replicate(const Leader& leader, NodeId to, Progress& peer) {
  if (peer.next <= log_.base().index) Rewind(peer, log_.base().index + 1);
  const Index last = log_.last().index;
  while (!peer.probing && peer.next <= last &&
         peer.in_flight.size() < options_.max_in_flight_appends &&
         peer.in_flight_bytes < options_.max_in_flight_bytes) {
    std::vector<Entry> entries =
        peer.next >= log_.first_cached()
            ? log_.EntriesAfter(peer.next - 1, last, options_.max_append_bytes)
            : archive_.Read(peer.next, log_.first_cached() - 1, options_.max_append_bytes);
    if (entries.empty()) break;
    SendAppend(leader, to, peer, std::move(entries));
  }
  const bool has_news = !peer.probing && peer.told_commit < std::min(commit_, peer.next - 1);
  if (peer.ask || has_news) SendAppend(leader, to, peer, {});
}

void Core::SendAppend(const Leader& leader, NodeId to, Progress& peer, std::vector<Entry> entries) {
  const LogPosition previous = log_.PositionAt(peer.next - 1);
  if (!entries.empty()) {
    size_t bytes = 0;
    for (const Entry& entry : entries) bytes += entry.bytes();
    peer.next += entries.size();
    peer.in_flight.push_back({peer.next - 1, bytes});
    peer.in_flight_bytes += bytes;
  }
  if (!peer.probing) peer.told_commit = std::min(commit_, peer.next - 1);
  Send(to, Append{.previous = previous,
                  .entries = std::move(entries),
                  .commit = commit_,
                  .acknowledged = peer.durable,
                  .round = leader.round,
                  .attempt = peer.attempt,
                  .wants_reply = std::exchange(peer.ask, false),
                  .is_oldest = previous == log_.base()});
}

Progress* Core::Heard(NodeId from, uint64_t round) {
  auto* leader = std::get_if<Leader>(&role_);
  if (leader == nullptr) return nullptr;
  const auto found = leader->peers.find(from);
  if (found == leader->peers.end()) return nullptr;
  Progress& peer = found->second;
  peer.heard = true;
  peer.heard_at = now_;
  peer.round = std::max(peer.round, round);
  return &peer;
}

void Core::Handle(const Message& message, AppendAccepted& accepted) {
  Progress* peer = Heard(message.from, accepted.round);
  if (peer == nullptr || accepted.matched > log_.last().index) return;
  peer->durable = std::max(peer->durable, accepted.durable);
  while (!peer->in_flight.empty() && peer->in_flight.front().last <= accepted.durable) {
    peer->in_flight_bytes -= peer->in_flight.front().bytes;
    peer->in_flight.pop_front();
  }
  if (accepted.matched + 1 >= peer->next) {
    peer->probing = false;
    peer->next = accepted.matched + 1;
  }
}

void Core::Handle(const Message& message, AppendRejected& rejected) {
  Progress* peer = Heard(message.from, rejected.round);
  if (peer == nullptr || rejected.attempt != peer->attempt) return;
  const Index next = log_.LastWithin(rejected.hint).index + 1;
  // With nowhere further back to look, the follower is fetching a snapshot; heartbeats will do.
  peer->ask |= next < peer->next || !peer->probing;
  Rewind(*peer, std::min(next, peer->next));
  peer->durable = std::min(peer->durable, rejected.hint.index);
}

}  // namespace colonnade::raft
