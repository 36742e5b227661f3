#pragma once

#include <algorithm>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "base/buffer.h"
#include "base/ids.h"

namespace colonnade::raft {

using Term = uint64_t;
using Index = uint64_t;

inline constexpr NodeId kNobody{};
inline constexpr Index kUnknownIndex = UINT64_MAX;

// Names a log entry. Of two logs, the one whose last position is greater is the more up to date.
struct LogPosition {
  friend auto operator<=>(LogPosition, LogPosition) = default;

  Term term = 0;
  Index index = 0;
};

// Who takes part. It is in force on a node from the moment that it is in that node's log.
struct Configuration {
  bool IsVoter(NodeId node) const { return std::ranges::count(voters, node) != 0; }
  bool Contains(NodeId node) const {
    return IsVoter(node) || std::ranges::count(learners, node) != 0;
  }
  size_t quorum() const { return voters.size() / 2 + 1; }
  friend bool operator==(const Configuration&, const Configuration&) = default;

  std::vector<NodeId> voters;
  std::vector<NodeId> learners;  // They get the log, and count toward nothing.
  std::string context;           // The owner's own description of the members.
};

using ConfigurationPtr = std::shared_ptr<const Configuration>;

// A command, a configuration, or neither: the entry with which a leader opens its term.
struct Entry {
  // About what it takes in memory and on the wire.
  size_t bytes() const {
    constexpr size_t kOverhead = 128;
    return kOverhead + command.size() + (configuration ? configuration->context.size() : 0);
  }

  LogPosition position;
  Buffer command;
  ConfigurationPtr configuration;
};

// What a node must remember apart from its log.
struct Ballot {
  friend bool operator==(const Ballot&, const Ballot&) = default;

  Term term = 0;
  NodeId vote{};
  // No entry that the log ever held has a later term. It bounds what damage can have taken.
  Term log_term = 0;
  // The log once reached at most this far, and then lost entries that it may have acknowledged.
  // The node votes as if it still had them.
  LogPosition vote_floor;
};

// The log is committed up to `index`, and was by `term`: no leader from then on contradicts it.
struct CommitMark {
  Index index = 0;
  Term term = 0;
};

// Raft's part of a copy of the state machine.
struct Snapshot {
  LogPosition position;  // Of the last entry applied.
  ConfigurationPtr configuration = std::make_shared<Configuration>();
  Term committed_by = 0;  // The entry was committed in this term or an earlier one.
};

}  // namespace colonnade::raft
