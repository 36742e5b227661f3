#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <variant>
#include <vector>

#include "base/random.h"
#include "base/result.h"
#include "raft/log.h"
#include "raft/message.h"
#include "raft/roles.h"
#include "raft/types.h"

namespace colonnade::raft {

struct Options {
  NodeId self{};
  Millis heartbeat{100};
  // A follower stands after one to two of these in silence. It is long, so that a busy leader is
  // left alone; one that is known to be gone is replaced after `first_retry`, which then doubles.
  Millis election_timeout{1000};
  Millis first_retry{20};
  Millis stall_timeout{3000};  // A leader whose own sync takes this long hands over.

  size_t max_append_bytes = size_t{1} << 20;
  size_t max_in_flight_appends = 256;
  size_t max_in_flight_bytes = size_t{8} << 20;
  // Entries stay in memory until they are both committed and durable. Beyond this, no more are
  // taken. It exceeds what may be in flight, so a healthy follower never reaches it.
  size_t max_backlog_bytes = size_t{32} << 20;
  size_t cache_bytes = size_t{2} << 20;  // Of other entries, for followers that lag a little.
};

// What a node finds on its disk. The entries up to `applied` are in its state machine, and those
// after it are cached in the log.
struct Recovered {
  Ballot ballot;
  Log log;
  Index applied = 0;
};

using WriteId = uint64_t;

// Changes to the disk, made from top to bottom and after those of earlier writes.
struct Write {
  WriteId id = 0;
  std::optional<Ballot> ballot;        // Durable before the log is touched.
  std::optional<Index> restart_after;  // The whole log gives way to a snapshot at this index.
  std::vector<Entry> entries;          // They replace any from the first one's index on.
  CommitMark commit;                   // Kept with them, for a restart to apply that much at once.
  std::optional<Index> keep_from;      // The entries before this one may go.
};

// What the core wants done. None of it waits for the rest: a message that needs something to be
// durable does not appear here until it is.
struct Effects {
  std::optional<Write> write;
  std::vector<Message> to_send;
  std::vector<Entry> to_apply;
  std::optional<ReadGrant> read;
  bool is_current = false;      // With `to_apply`, the node has all that was committed just now.
  bool needs_snapshot = false;  // Fetch one from the leader, and call Restore.
};

// One node's Raft, as a state machine with no clock, file, socket or thread (docs/consensus.md).
// Calls only change its memory; TakeEffects says what must follow from all of them together.
class Core {
 public:
  Core(Options options, Recovered state, Archive& archive, uint64_t seed);

  // Begins an empty log with the first configuration. Every founder must be given the same.
  void Found(ConfigurationPtr configuration);

  // Lets time pass. It is next needed after `time_to_tick`.
  void Tick(Millis elapsed);
  Millis time_to_tick() const;
  void Receive(Message message);
  // A hint that the node is gone.
  void OnUnreachable(NodeId node);
  // This write and all before it.
  void OnDurable(WriteId id);
  Effects TakeEffects();

  // Appends the command or forwards it to the leader; it may yet be lost. False if it went nowhere.
  bool Propose(Buffer command);
  // Starts a linearizable read, which is retried until a grant covers its id.
  ReadId RequestRead();

  // These two are for the leader. kUnavailable is worth another try.
  // The voters may change by one node, which is not the leader.
  Status Reconfigure(ConfigurationPtr next);
  // To the voter that is furthest along, if `to` is nobody. It is given up after a timeout.
  Status TransferLeadership(NodeId to);

  // Takes a snapshot that is durable. True if the state machine must now be replaced by it; false
  // if the log gets there by itself.
  bool Restore(const Snapshot& snapshot);
  // Drops entries up to `index`, which a durable snapshot covers.
  void Compact(Index index);

  Term term() const { return ballot_.term; }
  NodeId leader() const;
  bool is_leader() const { return std::holds_alternative<Leader>(role_); }
  bool is_candidate() const { return std::holds_alternative<Candidate>(role_); }
  const Log& log() const { return log_; }
  const Configuration& configuration() const { return *log_.configuration(); }
  Index commit() const { return commit_; }
  Index durable() const { return durable_; }
  // Whether it has yet to get back entries that it lost.
  bool is_repairing() const { return log_.last() < ballot_.vote_floor; }
  // On a leader, how much of the log a member holds durably, if it has answered lately.
  std::optional<Index> ProgressOf(NodeId member) const;

 private:
  struct PendingWrite {
    WriteId id;
    Index last;  // The log is durable up to here once it is done.
    Millis begun_at;
  };

  // core.cc
  bool AdmitTerm(const Message& message);
  void Send(NodeId to, Message::Body body) { Send(to, term(), std::move(body)); }
  void Send(NodeId to, Term term, Message::Body body);
  void Promise(Term term, NodeId vote);
  void AppendToLog(Entry entry);
  void ForgetWritesAfter(Index index);
  void GrantOwnRead(ReadGrant grant);
  std::optional<Write> TakeWrite();

  // election.cc
  void BecomeFollower(Term term);
  void WaitForLeader();
  void Hurry(Millis delay);
  void OnElectionTimeout();
  void Stand(bool pre_vote);
  bool HasLiveLeader() const;
  bool IsUpToDate(LogPosition last) const;
  void CountVote(bool pre_vote, NodeId voter);
  void Handle(const Message& message, VoteRequest& request);
  void Handle(const Message& message, VoteReply& reply);
  void Handle(const Message& message, TakeOver& order);

  // follower.cc
  Follower& Follow(NodeId leader);
  void Accept(Follower& follower, Append& append);
  void Flush(Follower& follower);
  void Handle(const Message& message, Append& append);
  void Handle(const Message& message, ReadGrant& grant);
  void Handle(const Message& message, LossBound& bound);

  // leader.cc
  void BecomeLeader();
  void TickLeader(Leader& leader);
  void AppendOwn(Buffer command, ConfigurationPtr configuration);
  void TrackMembers(Leader& leader);
  template <typename Measure>
  uint64_t ReachedByQuorum(const Leader& leader, uint64_t own, Measure measure) const;
  void AdvanceCommit(const Leader& leader);
  void ServeReads(Leader& leader);
  void Flush(Leader& leader);
  void Handle(const Message& message, Proposal& proposal);
  void Handle(const Message& message, ReadRequest& request);
  void Handle(const Message& message, LossQuery& query);

  // replication.cc
  Progress* Heard(NodeId from, uint64_t round);
  void Rewind(Progress& peer, Index next);
  void Replicate(const Leader& leader, NodeId to, Progress& peer);
  void SendAppend(const Leader& leader, NodeId to, Progress& peer, std::vector<Entry> entries);
  void Handle(const Message& message, AppendAccepted& accepted);
  void Handle(const Message& message, AppendRejected& rejected);

  const Options options_;
  Archive& archive_;
  Random random_;
  const uint64_t nonce_;  // Tells answers to this run from those to an earlier one.

  Ballot ballot_;
  Log log_;
  std::variant<Follower, Candidate, Leader> role_;
  Index commit_;
  Index applied_;

  Millis now_{};
  Millis election_at_{};
  Millis patience_{};  // The least wait before standing again.
  bool refused_a_worse_log_ = false;

  Ballot written_ballot_;
  Index written_;  // Entries up to here have been handed out in a write,
  Index durable_;  // and up to here they are durable.
  Write next_write_{.id = 1};
  std::deque<PendingWrite> pending_writes_;
  WriteId promise_write_ = 0;  // Messages wait for this write of the term and vote, if not zero.

  ReadId requested_read_;
  ReadId asked_read_;  // The leader has been asked for reads up to this one.
  ReadId granted_read_;

  std::vector<Message> outbox_;
  Effects effects_;
};

}  // namespace colonnade::raft
