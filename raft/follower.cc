// Following a leader, as a voter or as a learner.
#include <algorithm>
#include <utility>

#include "raft/core.h"

namespace colonnade::raft {

Follower& Core::Follow(NodeId leader) {
  if (is_candidate()) BecomeFollower(term());
  auto& follower = std::get<Follower>(role_);
  if (follower.leader != leader) asked_read_ = granted_read_;
  follower.leader = leader;
  follower.heard_at = now_;
  refused_a_worse_log_ = false;
  WaitForLeader();
  return follower;
}

void Core::Handle(const Message& message, Append& append) {
  if (is_leader()) return;
  Follower& follower = Follow(message.from);
  follower.round = std::max(follower.round, append.round);

  // The disk has forgotten something without showing damage, or was put back from a copy.
  if (append.acknowledged > log_.last().index) {
    ballot_.vote_floor = std::max(ballot_.vote_floor, {term(), append.acknowledged});
  }
  if (append.wants_reply && is_repairing() && ballot_.vote_floor.term == term()) {
    Send(message.from, LossQuery{nonce_});
  }

  // With its disk far behind, it takes nothing and asks for nothing, and the leader's window fills.
  if (log_.BytesAfter(std::max(durable_, log_.base().index)) > options_.max_backlog_bytes) {
    follower.owes_reply |= append.wants_reply;
  } else if (append.previous.index <= commit_ || log_.Contains(append.previous)) {
    Accept(follower, append);
  } else {
    effects_.needs_snapshot |= append.is_oldest;
    Send(message.from,
         AppendRejected{log_.LastWithin(append.previous), follower.round, append.attempt});
  }
}

void Core::Accept(Follower& follower, Append& append) {
  const Index end = append.previous.index + append.entries.size();
  for (Entry& entry : append.entries) {
    const Index index = entry.position.index;
    if (index <= commit_ || log_.Contains(entry.position)) continue;
    if (index <= log_.last().index) {
      log_.TruncateAfter(index - 1);
      ForgetWritesAfter(index - 1);
    }
    AppendToLog(std::move(entry));
  }
  follower.matched = std::max({follower.matched, end, commit_});
  follower.owes_reply |= append.wants_reply;
  commit_ = std::max(commit_, std::min(append.commit, follower.matched));
  // A leader knows all that is committed only once it has committed something itself.
  effects_.is_current |= commit_ == append.commit && log_.PositionAt(commit_).term == term();
}

void Core::Flush(Follower& follower) {
  if (follower.leader == kNobody) return;
  const Index durable = std::min(follower.matched, durable_);
  if (std::exchange(follower.owes_reply, false) || durable > follower.reported) {
    follower.reported = durable;
    Send(follower.leader, AppendAccepted{follower.matched, durable, follower.round});
  }
  if (!follower.proposals.empty()) {
    follower.proposal_bytes = 0;
    Send(follower.leader, Proposal{std::exchange(follower.proposals, {})});
  }
  // The request or its grant may have been lost.
  const bool is_overdue =
      granted_read_ < asked_read_ && now_ - follower.asked_at >= options_.heartbeat;
  if (asked_read_ < requested_read_ || is_overdue) {
    asked_read_ = requested_read_;
    follower.asked_at = now_;
    Send(follower.leader, ReadRequest{requested_read_});
  }
}

void Core::Handle(const Message& /*message*/, ReadGrant& grant) { GrantOwnRead(grant); }

// All that this node held of the term came from its leader, whose log has only grown since.
void Core::Handle(const Message& /*message*/, LossBound& bound) {
  if (bound.nonce != nonce_) return;
  ballot_.vote_floor = std::min(ballot_.vote_floor, {term(), bound.last});
}

}  // namespace colonnade::raft
