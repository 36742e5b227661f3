#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/random.h"
#include "raft/core.h"

namespace colonnade::raft {

// One Raft core with a model of its disk and of its state machine.
class Member final : public Archive {
 public:
  Member(Options options, uint64_t seed) : options_(options), random_(seed) { Start(); }

  NodeId id() const { return options_.self; }
  bool is_up() const { return core_.has_value(); }
  Core& core() { return *core_; }
  const Snapshot& applied() const { return applied_; }
  const Snapshot& image() const { return image_; }
  const Ballot& durable_ballot() const { return ballot_; }
  bool has_unsynced() const { return !unsynced_.empty(); }
  uint64_t archive_reads() const { return archive_reads_; }

  // Whether its disk has the entry, or else remembers having lost it.
  bool Holds(LogPosition position) const;
  bool owes_entries() const { return last_on_disk() < ballot_.vote_floor; }

  // Takes the core's effects, queueing the write and applying the entries.
  Effects Step();
  void Sync();
  void TakeImage();
  bool Install(const Snapshot& snapshot);

  void Start();
  // Some first part of what was not synced survives.
  void Crash(bool keep_some = true);
  // While it is down. If `knows_how_many` is false, it cannot tell how long its log was.
  void LoseEntries(size_t count, bool knows_how_many);

  std::vector<Entry> Read(Index first, Index last, size_t max_bytes) override;

  std::map<ReadId, Index> reads;  // Waiting, each with what was committed when it began.

 private:
  LogPosition last_on_disk() const { return entries_.empty() ? base_ : entries_.back().position; }
  bool LogHas(LogPosition position) const;
  // False if it ran out of steps.
  bool Perform(const Write& write, uint64_t& steps);
  void SaveImage(const Snapshot& snapshot);

  const Options options_;
  Random random_;
  std::optional<Core> core_;
  Snapshot applied_;
  std::deque<Write> unsynced_;
  std::map<Index, LogPosition> restarts_;  // Of the snapshots that replaced its log.
  uint64_t archive_reads_ = 0;

  Ballot ballot_;
  Snapshot image_;
  LogPosition base_;
  std::deque<Entry> entries_;
};

// Members that are held to Raft's promises at every step. They are numbered from 1.
class Group {
 public:
  Group(Options options, size_t size, const Configuration& first, uint64_t seed);

  std::deque<Member>& members() { return members_; }
  Member& operator[](NodeId id) { return members_[Raw(id) - 1]; }
  const std::vector<Entry>& committed() const { return committed_; }
  size_t elections() const { return leaders_.size(); }
  // The first promise that was broken, or nothing.
  const std::string& violation() const { return violation_; }

  Effects Step(Member& member);
  void RequestRead(Member& member);

 private:
  void Require(bool holds, const Member& member, std::string_view promise);
  void CheckLeader(Member& member);
  void CheckApplied(Member& member, const std::vector<Entry>& entries);
  void CheckSent(Member& member, const Message& message);

  std::deque<Member> members_;
  std::vector<Entry> committed_;
  std::vector<Term> committed_in_;
  std::map<Term, NodeId> leaders_;
  std::map<std::pair<Term, NodeId>, NodeId> votes_;
  std::string violation_;
};

}  // namespace colonnade::raft
