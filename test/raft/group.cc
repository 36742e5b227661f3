#include "test/raft/group.h"

#include <algorithm>
#include <utility>

namespace colonnade::raft {

bool Member::LogHas(LogPosition position) const {
  if (position.index <= base_.index || position.index > last_on_disk().index)
    return position == base_;
  return entries_[position.index - base_.index - 1].position == position;
}

bool Member::Holds(LogPosition position) const {
  return position.index <= image_.position.index || LogHas(position) ||
         position <= ballot_.vote_floor;
}

void Member::Start() {
  if (image_.committed_by > ballot_.term) {
    ballot_.term = image_.committed_by;
    ballot_.vote = kNobody;
  }
  ballot_.log_term = std::max(ballot_.log_term, image_.position.term);
  if (!LogHas(image_.position)) {
    base_ = image_.position;
    entries_.clear();
  }
  Log log(base_, image_.configuration);
  for (const Entry& entry : entries_) {
    log.Append(entry.position.index > image_.position.index ? entry : Entry{entry.position});
  }
  log.Evict(image_.position.index, 0);
  applied_ = image_;
  core_.emplace(options_, Recovered{ballot_, std::move(log), image_.position.index}, *this,
                random_.Next());
}

Effects Member::Step() {
  Effects effects = core_->TakeEffects();
  if (effects.write) unsynced_.push_back(*effects.write);
  for (const Entry& entry : effects.to_apply) {
    CHECK(entry.position.index == applied_.position.index + 1);
    applied_.position = entry.position;
    applied_.committed_by = core_->term();
    if (entry.configuration) applied_.configuration = entry.configuration;
  }
  return effects;
}

bool Member::Perform(const Write& write, uint64_t& steps) {
  const auto step = [&] { return steps != 0 && steps-- != 0; };
  if (write.ballot) {
    if (!step()) return false;
    ballot_ = *write.ballot;
  }
  if (write.restart_after) {
    if (!step()) return false;
    base_ = restarts_.at(*write.restart_after);
    entries_.clear();
  }
  if (!write.entries.empty()) {
    if (!step()) return false;
    entries_.resize(write.entries.front().position.index - base_.index - 1);
  }
  for (const Entry& entry : write.entries) {
    if (!step()) return false;
    entries_.push_back(entry);
  }
  for (; base_.index < write.keep_from.value_or(0); entries_.pop_front()) {
    base_ = entries_.front().position;
  }
  return true;
}

void Member::Sync() {
  uint64_t steps = UINT64_MAX;
  for (const Write& write : std::exchange(unsynced_, {})) {
    Perform(write, steps);
    core_->OnDurable(write.id);
  }
}

void Member::Crash(bool keep_some) {
  uint64_t steps = keep_some ? random_.Below(6) : 0;
  for (const Write& write : std::exchange(unsynced_, {})) {
    if (!Perform(write, steps)) break;
  }
  core_.reset();
  reads.clear();
}

void Member::LoseEntries(size_t count, bool knows_how_many) {
  const LogPosition bound{ballot_.log_term, knows_how_many ? last_on_disk().index : kUnknownIndex};
  ballot_.vote_floor = std::max(ballot_.vote_floor, bound);
  entries_.resize(entries_.size() - std::min(count, entries_.size()));
}

void Member::SaveImage(const Snapshot& snapshot) {
  if (snapshot.position.index > image_.position.index) image_ = snapshot;
}

void Member::TakeImage() {
  SaveImage(applied_);
  core_->Compact(image_.position.index);
}

bool Member::Install(const Snapshot& snapshot) {
  SaveImage(snapshot);
  if (!core_->Restore(snapshot)) return false;
  applied_ = snapshot;
  restarts_[snapshot.position.index] = snapshot.position;
  return true;
}

std::vector<Entry> Member::Read(Index first, Index last, size_t max_bytes) {
  ++archive_reads_;
  std::vector<Entry> entries;
  for (size_t bytes = 0; first <= last && bytes < max_bytes; ++first) {
    entries.push_back(entries_.at(first - base_.index - 1));
    bytes += entries.back().bytes();
  }
  return entries;
}

Group::Group(Options options, size_t size, const Configuration& first, uint64_t seed) {
  const auto configuration = std::make_shared<const Configuration>(first);
  Random random(seed);
  for (uint64_t id = 1; id <= size; ++id) {
    options.self = NodeId{id};
    Member& member = members_.emplace_back(options, random.Next());
    if (!first.Contains(member.id())) continue;
    member.core().Found(configuration);
    member.Step();
    member.Sync();
  }
}

void Group::Require(bool holds, const Member& member, std::string_view promise) {
  if (holds || !violation_.empty()) return;
  violation_ = fmt::format("node {} broke the promise that {}", Raw(member.id()), promise);
}

void Group::RequestRead(Member& member) {
  member.reads.emplace(member.core().RequestRead(), committed_.size());
}

Effects Group::Step(Member& member) {
  Effects effects = member.Step();
  if (member.core().is_leader()) CheckLeader(member);
  CheckApplied(member, effects.to_apply);
  for (const Message& message : effects.to_send) CheckSent(member, message);
  while (effects.read && !member.reads.empty() && member.reads.begin()->first <= effects.read->id) {
    Require(effects.read->index >= member.reads.begin()->second, member,
            "a read sees all that was committed before it");
    member.reads.erase(member.reads.begin());
  }
  return effects;
}

void Group::CheckLeader(Member& member) {
  const Core& core = member.core();
  const auto [known, is_new] = leaders_.emplace(core.term(), member.id());
  Require(known->second == member.id(), member, "a term has one leader");
  if (!is_new) return;
  const size_t earlier =
      std::ranges::lower_bound(committed_in_, core.term()) - committed_in_.begin();
  Require(
      earlier <= core.log().base().index || core.log().Contains(committed_[earlier - 1].position),
      member, "a leader has every committed entry");
}

void Group::CheckApplied(Member& member, const std::vector<Entry>& entries) {
  const size_t known = committed_.size();
  for (const Entry& entry : entries) {
    if (entry.position.index > committed_.size()) {
      committed_.push_back(entry);
      committed_in_.push_back(
          std::max(member.core().term(), committed_in_.empty() ? 0 : committed_in_.back()));
    }
    const Entry& first = committed_[entry.position.index - 1];
    Require(entry.position == first.position && entry.command.view() == first.command.view() &&
                entry.configuration == first.configuration,
            member, "all apply the same entries");
  }
  if (committed_.size() == known) return;

  const LogPosition last = committed_.back().position;
  const Configuration& configuration = member.core().configuration();
  const size_t holders = std::ranges::count_if(
      configuration.voters, [&](NodeId voter) { return (*this)[voter].Holds(last); });
  Require(holders >= configuration.quorum(), member, "a majority holds what is committed");
}

void Group::CheckSent(Member& member, const Message& message) {
  const auto* request = std::get_if<VoteRequest>(&message.body);
  const auto* reply = std::get_if<VoteReply>(&message.body);
  if ((request != nullptr && request->pre_vote) || (reply != nullptr && reply->pre_vote)) return;
  const Ballot& ballot = member.durable_ballot();
  Require(message.term <= ballot.term, member, "a term is durable before it is spoken in");

  if (request != nullptr || (reply != nullptr && reply->granted)) {
    const NodeId choice = request != nullptr ? member.id() : message.to;
    Require(votes_.try_emplace({message.term, member.id()}, choice).first->second == choice, member,
            "a node votes once in a term");
    Require(message.term < ballot.term || ballot.vote == choice, member,
            "a vote is durable before it is sent");
  }
  const auto* accepted = std::get_if<AppendAccepted>(&message.body);
  const Log& log = member.core().log();
  if (accepted != nullptr && message.term == member.core().term() &&
      accepted->durable > log.base().index) {
    Require(member.Holds(log.PositionAt(accepted->durable)), member,
            "an entry is durable before it is acknowledged");
  }
}

}  // namespace colonnade::raft
