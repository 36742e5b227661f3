#pragma once

#include <cstdint>
#include <variant>
#include <vector>

#include "raft/types.h"

namespace colonnade::raft {

// A pre-vote asks about the term that the sender would start, and changes nobody's state.
struct VoteRequest {
  bool pre_vote = false;
  LogPosition last;
};

struct VoteReply {
  bool pre_vote = false;
  bool granted = false;
};

// Without entries it is a heartbeat, a probe for where two logs part, or news of a commit.
struct Append {
  LogPosition previous;
  std::vector<Entry> entries;
  Index commit = 0;
  Index acknowledged = 0;  // What the follower has told this leader that it holds durably.
  uint64_t round = 0;      // Echoed, to confirm the leadership for reads.
  uint64_t attempt = 0;    // Echoed in a rejection, to tell a fresh one from a late one.
  bool wants_reply = false;
  bool is_oldest = false;  // The leader has no entry before these.
};

struct AppendAccepted {
  Index matched = 0;  // The logs agree up to here,
  Index durable = 0;  // and the follower has synced up to here.
  uint64_t round = 0;
};

struct AppendRejected {
  LogPosition hint;  // The follower's last entry that may be in the leader's log.
  uint64_t round = 0;
  uint64_t attempt = 0;
};

struct Proposal {
  std::vector<Buffer> commands;
};

// Ids rise, and a grant covers all of the node's reads up to its own.
using ReadId = uint64_t;

struct ReadRequest {
  ReadId id = 0;
};

struct ReadGrant {
  ReadId id = 0;
  Index index = 0;  // The read may go ahead once this is applied.
};

// Tells the successor in a transfer of leadership to stand at once.
struct TakeOver {};

// A node that lost entries of this term asks how many there can have been.
struct LossQuery {
  uint64_t nonce = 0;
};

struct LossBound {
  uint64_t nonce = 0;
  Index last = 0;
};

struct Message {
  using Body = std::variant<VoteRequest, VoteReply, Append, AppendAccepted, AppendRejected,
                            Proposal, ReadRequest, ReadGrant, TakeOver, LossQuery, LossBound>;

  NodeId from{};
  NodeId to{};
  Term term = 0;
  Body body;
};

}  // namespace colonnade::raft
