#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "raft/message.h"
#include "raft/types.h"

// The state that belongs to one role in one term, and vanishes with it.
namespace colonnade::raft {

using Millis = std::chrono::milliseconds;

struct Follower {
  NodeId leader{};  // Nobody, unless heard from within the election timeout.
  Millis heard_at{};
  Index matched = 0;   // The log agrees with the leader's up to here.
  Index reported = 0;  // The leader has been told that this much is durable.
  uint64_t round = 0;
  bool owes_reply = false;
  Millis asked_at{};              // For a read.
  std::vector<Buffer> proposals;  // To forward.
  size_t proposal_bytes = 0;
};

// Each tally is absent unless it is being asked for. Votes that are slow to come still count while
// the node is already asking about the next term.
struct Candidate {
  std::optional<std::set<NodeId>> votes;      // In this term.
  std::optional<std::set<NodeId>> pre_votes;  // For the next.
};

// What a leader knows of another node.
struct Progress {
  struct InFlight {
    Index last;
    size_t bytes;
  };

  Index durable = 0;
  Index next = 0;
  // While probing, no entries are sent: the leader looks for the point where the logs agree.
  bool probing = false;
  uint64_t attempt = 0;
  std::deque<InFlight> in_flight;  // Sent, and not yet durable there.
  size_t in_flight_bytes = 0;
  Index told_commit = 0;
  uint64_t round = 0;
  bool ask = true;  // The next message goes out even if it is empty, and wants a reply.
  bool heard = false;
  Millis heard_at{};
};

struct Leader {
  struct Read {
    NodeId from;
    ReadId id;
    uint64_t round;  // The first one begun after the request came.
  };

  std::map<NodeId, Progress> peers;
  Index first_index = 0;  // Of this term.
  Millis heartbeat_at{};
  uint64_t round = 0;
  uint64_t confirmed_round = 0;
  std::deque<Read> reads;
  NodeId successor{};  // During a transfer.
  bool successor_told = false;
  Millis transfer_deadline{};
};

}  // namespace colonnade::raft
