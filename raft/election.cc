// Choosing a leader. A node first asks whether it would win, and one that has a live leader says
// no, so a node that is cut off or removed disturbs nobody.
#include <algorithm>
#include <utility>

#include "raft/core.h"

namespace colonnade::raft {

void Core::BecomeFollower(Term new_term) {
  if (new_term > term()) Promise(new_term, kNobody);
  // Any other timer keeps running: a candidate that cannot win must not hold back one that can.
  if (is_leader()) WaitForLeader();
  role_ = Follower{};
}

void Core::WaitForLeader() {
  patience_ = options_.election_timeout;
  election_at_ = now_ + patience_ + Millis(random_.Below(patience_.count()));
}

void Core::Hurry(Millis delay) {
  patience_ = options_.first_retry;
  election_at_ = now_ + delay;
}

void Core::OnUnreachable(NodeId node) {
  if (auto* leader = std::get_if<Leader>(&role_)) {
    if (leader->successor == node) leader->successor = kNobody;
    if (leader->peers.contains(node)) leader->peers.at(node).heard = false;
  }
  auto* follower = std::get_if<Follower>(&role_);
  if (follower == nullptr || node == kNobody || follower->leader != node) return;
  follower->leader = kNobody;
  // All followers learn of it at once, so they stand in turn.
  const auto ahead = std::ranges::count_if(
      configuration().voters, [&](NodeId voter) { return voter != node && voter < options_.self; });
  Hurry(ahead * options_.first_retry);
}

// While a change of voters is uncommitted, a candidate may need the vote of a node that has a
// better log and does not think itself a voter. That node stands too, without its own vote, and
// hands over.
void Core::OnElectionTimeout() {
  if (std::exchange(refused_a_worse_log_, false) || configuration().IsVoter(options_.self)) {
    Stand(/*pre_vote=*/true);
  } else {
    BecomeFollower(term());
    WaitForLeader();
  }
}

void Core::Stand(bool pre_vote) {
  // A real vote waits for a round of syncs, and a pre-vote for none.
  const Millis wait = std::min(pre_vote ? patience_ : 2 * patience_, options_.election_timeout);
  election_at_ = now_ + wait + Millis(random_.Below(wait.count()));
  patience_ = std::min(2 * patience_, options_.election_timeout);

  const Term wanted = term() + 1;
  if (!pre_vote) Promise(wanted, options_.self);
  if (!pre_vote || !is_candidate()) role_ = Candidate{};
  auto& candidate = std::get<Candidate>(role_);
  (pre_vote ? candidate.pre_votes : candidate.votes).emplace();
  for (const NodeId voter : configuration().voters) {
    if (voter != options_.self) Send(voter, wanted, VoteRequest{pre_vote, log_.last()});
  }
  // Its real vote, like any other, counts only once it is durable.
  if (pre_vote && IsUpToDate(log_.last())) CountVote(pre_vote, options_.self);
}

bool Core::HasLiveLeader() const {
  const auto* follower = std::get_if<Follower>(&role_);
  if (follower == nullptr) return is_leader();
  return follower->leader != kNobody && now_ - follower->heard_at < options_.election_timeout;
}

bool Core::IsUpToDate(LogPosition last) const {
  return last >= log_.last() && last >= ballot_.vote_floor;
}

void Core::CountVote(bool pre_vote, NodeId voter) {
  auto* candidate = std::get_if<Candidate>(&role_);
  if (candidate == nullptr || !configuration().IsVoter(voter)) return;
  auto& tally = pre_vote ? candidate->pre_votes : candidate->votes;
  if (!tally) return;
  tally->insert(voter);
  if (tally->size() < configuration().quorum()) return;
  if (pre_vote) {
    Stand(/*pre_vote=*/false);
  } else {
    BecomeLeader();
  }
}

// Whether this node is a voter is for the candidate to know: its own configuration may be old.
void Core::Handle(const Message& message, VoteRequest& request) {
  if (request.pre_vote) {
    refused_a_worse_log_ |= !HasLiveLeader() && request.last < log_.last();
    const bool granted = message.term > term() && !HasLiveLeader() && IsUpToDate(request.last);
    Send(message.from, granted ? message.term : term(), VoteReply{true, granted});
    if (auto* leader = std::get_if<Leader>(&role_)) {
      const auto peer = leader->peers.find(message.from);
      if (peer != leader->peers.end()) peer->second.ask = true;
    }
    return;
  }
  const bool is_free = ballot_.vote == kNobody || ballot_.vote == message.from;
  const bool granted = is_free && IsUpToDate(request.last);
  if (granted) {
    Promise(term(), message.from);
    if (is_candidate()) BecomeFollower(term());
    WaitForLeader();
  }
  Send(message.from, VoteReply{false, granted});
}

void Core::Handle(const Message& message, VoteReply& reply) {
  if (reply.granted && message.term == term() + (reply.pre_vote ? 1 : 0)) {
    CountVote(reply.pre_vote, message.from);
  }
}

void Core::Handle(const Message& /*message*/, TakeOver& /*order*/) {
  if (is_leader() || !configuration().IsVoter(options_.self)) return;
  patience_ = 4 * options_.first_retry;
  Stand(/*pre_vote=*/false);
}

}  // namespace colonnade::raft
