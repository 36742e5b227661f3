// Leading: taking proposals, deciding what is committed, confirming reads and handing over.
#include <algorithm>
#include <functional>
#include <iterator>
#include <utility>

#include "raft/core.h"

namespace colonnade::raft {
namespace {

Error Busy(std::string_view why) { return Error(sqlstate::kUnavailable, "{}", why); }

size_t CountMissing(const std::vector<NodeId>& voters, const Configuration& from) {
  return std::ranges::count_if(voters, [&](NodeId voter) { return !from.IsVoter(voter); });
}

}  // namespace

void Core::BecomeLeader() {
  Leader& leader = role_.emplace<Leader>();
  leader.first_index = log_.last().index + 1;
  leader.heartbeat_at = now_ + options_.heartbeat;
  leader.round = 1;
  asked_read_ = granted_read_;
  TrackMembers(leader);
  AppendOwn({}, nullptr);
}

void Core::TrackMembers(Leader& leader) {
  const Configuration& members = configuration();
  std::erase_if(leader.peers, [&](const auto& peer) { return !members.Contains(peer.first); });
  for (const auto* group : {&members.voters, &members.learners}) {
    for (const NodeId member : *group) {
      if (member == options_.self) continue;
      leader.peers.try_emplace(member, Progress{.next = log_.last().index + 1, .heard_at = now_});
    }
  }
}

void Core::AppendOwn(Buffer command, ConfigurationPtr configuration) {
  AppendToLog({{term(), log_.last().index + 1}, std::move(command), std::move(configuration)});
}

// The highest value that a majority of the voters has reached.
template <typename Measure>
uint64_t Core::ReachedByQuorum(const Leader& leader, uint64_t own, Measure measure) const {
  std::vector<uint64_t> values;
  values.reserve(configuration().voters.size());
  for (const NodeId voter : configuration().voters) {
    values.push_back(voter == options_.self ? own : measure(voter, leader.peers.at(voter)));
  }
  std::ranges::sort(values, std::greater());
  return values[configuration().quorum() - 1];
}

void Core::TickLeader(Leader& leader) {
  const Millis heard_at(ReachedByQuorum(
      leader, now_.count(), [](NodeId, const Progress& peer) { return peer.heard_at.count(); }));
  if (now_ - heard_at >= 2 * options_.election_timeout) return BecomeFollower(term());
  if (now_ >= leader.transfer_deadline) leader.successor = kNobody;

  const bool is_stalled = !pending_writes_.empty() && commit_ > durable_ &&
                          now_ - pending_writes_.front().begun_at >= options_.stall_timeout;
  const bool is_demoted = !configuration().IsVoter(options_.self) && commit_ >= leader.first_index;
  if (is_stalled || is_demoted) (void)TransferLeadership(kNobody);

  if (now_ < leader.heartbeat_at) return;
  leader.heartbeat_at = now_ + options_.heartbeat;
  leader.successor_told = false;
  ++leader.round;
  for (auto& [id, peer] : leader.peers) peer.ask = true;
}

bool Core::Propose(Buffer command) {
  if (auto* follower = std::get_if<Follower>(&role_)) {
    if (follower->leader == kNobody) return false;
    if (follower->proposal_bytes >= options_.max_append_bytes) Flush(*follower);
    follower->proposal_bytes += command.size();
    follower->proposals.push_back(std::move(command));
    return true;
  }
  const auto* leader = std::get_if<Leader>(&role_);
  if (leader == nullptr || leader->successor != kNobody) return false;
  const Index settled = std::max(std::min(commit_, durable_), log_.base().index);
  if (log_.BytesAfter(settled) > options_.max_backlog_bytes) return false;
  AppendOwn(std::move(command), nullptr);
  return true;
}

void Core::Handle(const Message& /*message*/, Proposal& proposal) {
  if (!is_leader()) return;
  for (Buffer& command : proposal.commands) Propose(std::move(command));
}

Status Core::Reconfigure(ConfigurationPtr next) {
  auto* leader = std::get_if<Leader>(&role_);
  if (leader == nullptr || leader->successor != kNobody ||
      !configuration().IsVoter(options_.self)) {
    return Busy("this node does not lead, or is handing over");
  }
  // Only a commit in this term rules out a rival change that an earlier leader left behind.
  if (commit_ < leader->first_index) return Busy("the leader has only just been elected");
  if (commit_ < log_.configuration_index()) return Busy("another change of members is under way");
  CHECK(next->IsVoter(options_.self));
  CHECK(CountMissing(next->voters, configuration()) + CountMissing(configuration().voters, *next) <=
        1);
  AppendOwn({}, std::move(next));
  TrackMembers(*leader);
  return Ok();
}

Status Core::TransferLeadership(NodeId to) {
  auto* leader = std::get_if<Leader>(&role_);
  if (leader == nullptr) return Busy("this node does not lead");
  if (to == kNobody && leader->successor != kNobody) return Ok();
  NodeId successor = kNobody;
  for (const NodeId voter : configuration().voters) {
    if (voter == options_.self || (to != kNobody && voter != to)) continue;
    if (ProgressOf(voter) > ProgressOf(successor)) successor = voter;
  }
  if (successor == kNobody) return Busy("no voter that could take over is answering");
  if (successor == leader->successor) return Ok();
  leader->successor = successor;
  leader->successor_told = false;
  leader->transfer_deadline = now_ + options_.election_timeout;
  return Ok();
}

std::optional<Index> Core::ProgressOf(NodeId member) const {
  const auto* leader = std::get_if<Leader>(&role_);
  if (leader == nullptr) return std::nullopt;
  if (member == options_.self) return durable_;
  const auto found = leader->peers.find(member);
  if (found == leader->peers.end()) return std::nullopt;
  const Progress& peer = found->second;
  if (!peer.heard || now_ - peer.heard_at >= options_.election_timeout) return std::nullopt;
  return peer.durable;
}

void Core::AdvanceCommit(const Leader& leader) {
  const Index held =
      ReachedByQuorum(leader, durable_, [](NodeId, const Progress& peer) { return peer.durable; });
  // An earlier term's entry can still be overwritten, however many hold it.
  if (held >= leader.first_index) commit_ = std::max(commit_, held);
}

void Core::Handle(const Message& message, ReadRequest& request) {
  auto* leader = std::get_if<Leader>(&role_);
  if (leader != nullptr) leader->reads.push_back({message.from, request.id, leader->round + 1});
}

// A read is safe once a majority is known to have been in this term after it began. The request
// itself shows that for its sender, so among three voters a follower's read needs no round.
void Core::ServeReads(Leader& leader) {
  if (asked_read_ < requested_read_) {
    asked_read_ = requested_read_;
    leader.reads.push_back({options_.self, requested_read_, leader.round + 1});
  }
  if (commit_ < leader.first_index) return;

  const auto confirmed_round = [&](NodeId witness) {
    return ReachedByQuorum(leader, UINT64_MAX, [&](NodeId voter, const Progress& peer) {
      return voter == witness ? UINT64_MAX : peer.round;
    });
  };
  std::erase_if(leader.reads, [&](const Leader::Read& read) {
    if (confirmed_round(read.from) < read.round) return false;
    if (read.from == options_.self) {
      GrantOwnRead({read.id, commit_});
    } else {
      Send(read.from, ReadGrant{read.id, commit_});
    }
    return true;
  });

  const uint64_t confirmed = std::min(confirmed_round(kNobody), leader.round);
  effects_.is_current |= std::exchange(leader.confirmed_round, confirmed) < confirmed;
  // Reads that come while a round is out share the next one.
  if (!leader.reads.empty() && confirmed == leader.round) {
    ++leader.round;
    for (auto& [id, peer] : leader.peers) peer.ask |= configuration().IsVoter(id);
  }
}

void Core::Handle(const Message& message, LossQuery& query) {
  if (is_leader()) Send(message.from, LossBound{query.nonce, log_.last().index});
}

void Core::Flush(Leader& leader) {
  AdvanceCommit(leader);
  ServeReads(leader);
  for (auto& [id, peer] : leader.peers) Replicate(leader, id, peer);
  if (leader.successor != kNobody && !leader.successor_told &&
      leader.peers.at(leader.successor).durable == log_.last().index) {
    leader.successor_told = true;
    Send(leader.successor, TakeOver{});
  }
}

}  // namespace colonnade::raft
