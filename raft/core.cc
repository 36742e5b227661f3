// What all roles share: terms, the order of writes and messages, and snapshots.
#include "raft/core.h"

#include <algorithm>
#include <utility>

namespace colonnade::raft {
namespace {

// While a hung disk holds messages back, further ones are lost, as they may be anyway.
constexpr size_t kMaxHeldMessages = 1024;

// A pre-vote and its grant speak of a term that has not begun.
bool IsHypothetical(const Message::Body& body) {
  if (const auto* request = std::get_if<VoteRequest>(&body)) return request->pre_vote;
  const auto* reply = std::get_if<VoteReply>(&body);
  return reply != nullptr && reply->pre_vote && reply->granted;
}

}  // namespace

Core::Core(Options options, Recovered state, Archive& archive, uint64_t seed)
    : options_(options),
      archive_(archive),
      random_(seed),
      nonce_(random_.Next() >> 1),
      ballot_(state.ballot),
      log_(std::move(state.log)),
      commit_(state.applied),
      applied_(state.applied),
      written_ballot_(ballot_),
      written_(log_.last().index),
      durable_(written_),
      requested_read_(nonce_),
      asked_read_(nonce_),
      granted_read_(nonce_) {
  const bool alone = configuration().voters.size() == 1;
  Hurry(Millis(alone ? 0 : random_.Below(2 * options_.first_retry.count())));
}

void Core::Found(ConfigurationPtr configuration) {
  CHECK(log_.last().index == 0 && term() <= 1);
  const bool first = configuration->voters.front() == options_.self;
  Promise(1, kNobody);
  AppendToLog({.position = {1, 1}, .configuration = std::move(configuration)});
  if (first) Hurry(Millis(0));
}

NodeId Core::leader() const {
  if (const auto* follower = std::get_if<Follower>(&role_)) return follower->leader;
  return is_leader() ? options_.self : kNobody;
}

void Core::Tick(Millis elapsed) {
  now_ += elapsed;
  if (auto* leader = std::get_if<Leader>(&role_)) {
    TickLeader(*leader);
  } else if (promise_write_ != 0) {
    election_at_ += elapsed;  // Nobody can answer what has not been sent.
  } else if (now_ >= election_at_) {
    OnElectionTimeout();
  }
}

Millis Core::time_to_tick() const {
  const auto* leader = std::get_if<Leader>(&role_);
  if (leader == nullptr && promise_write_ != 0 && election_at_ <= now_) return options_.first_retry;
  const Millis due = leader != nullptr ? leader->heartbeat_at : election_at_;
  return std::clamp(due - now_, Millis(0), options_.heartbeat);
}

void Core::Receive(Message message) {
  if (!AdmitTerm(message)) return;
  std::visit([&](auto& body) { Handle(message, body); }, message.body);
}

bool Core::AdmitTerm(const Message& message) {
  if (IsHypothetical(message.body) || std::holds_alternative<Proposal>(message.body)) return true;
  if (message.term > term()) BecomeFollower(message.term);
  if (message.term == term()) return true;
  // The term on this answer deposes a stale leader. It echoes no round and no attempt.
  if (std::holds_alternative<Append>(message.body)) Send(message.from, VoteReply{});
  return false;
}

void Core::Send(NodeId to, Term term, Message::Body body) {
  if (promise_write_ != 0 && outbox_.size() >= kMaxHeldMessages) return;
  outbox_.push_back({options_.self, to, term, std::move(body)});
}

void Core::Promise(Term term, NodeId vote) {
  if (term == ballot_.term && vote == ballot_.vote) return;
  ballot_.term = term;
  ballot_.vote = vote;
  promise_write_ = next_write_.id;
}

void Core::AppendToLog(Entry entry) {
  ballot_.log_term = std::max(ballot_.log_term, entry.position.term);
  log_.Append(std::move(entry));
}

void Core::ForgetWritesAfter(Index index) {
  written_ = std::min(written_, index);
  durable_ = std::min(durable_, index);
  for (PendingWrite& write : pending_writes_) write.last = std::min(write.last, index);
}

void Core::OnDurable(WriteId id) {
  for (; !pending_writes_.empty() && pending_writes_.front().id <= id;
       pending_writes_.pop_front()) {
    durable_ = std::max(durable_, pending_writes_.front().last);
  }
  if (promise_write_ == 0 || id < promise_write_) return;
  promise_write_ = 0;
  if (IsUpToDate(log_.last())) CountVote(/*pre_vote=*/false, options_.self);
}

ReadId Core::RequestRead() { return ++requested_read_; }

void Core::GrantOwnRead(ReadGrant grant) {
  if (grant.id <= granted_read_ || grant.id > requested_read_) return;
  granted_read_ = grant.id;
  effects_.read = grant;
}

bool Core::Restore(const Snapshot& snapshot) {
  const Index index = snapshot.position.index;
  // A leader of an earlier term might contradict it.
  if (snapshot.committed_by > term()) BecomeFollower(snapshot.committed_by);
  if (index <= commit_ || is_leader()) return false;
  const Index old_commit = std::exchange(commit_, index);
  if (log_.Contains(snapshot.position)) return false;

  if (is_candidate()) BecomeFollower(term());
  ForgetWritesAfter(old_commit);
  log_ = Log(snapshot.position, snapshot.configuration);
  ballot_.log_term = std::max(ballot_.log_term, snapshot.position.term);
  applied_ = written_ = index;
  next_write_.restart_after = index;
  next_write_.keep_from.reset();
  effects_.needs_snapshot = false;
  return true;
}

void Core::Compact(Index index) {
  index = std::min({index, applied_, durable_});
  if (index <= log_.base().index) return;
  log_.Compact(index);
  next_write_.keep_from = index;  // The base stays on disk, so that a restart knows its term.
}

std::optional<Write> Core::TakeWrite() {
  const Index last = log_.last().index;
  if (ballot_ == written_ballot_ && written_ == last && !next_write_.restart_after &&
      !next_write_.keep_from) {
    return std::nullopt;
  }
  Write write = std::exchange(next_write_, {.id = next_write_.id + 1});
  if (ballot_ != written_ballot_) write.ballot = written_ballot_ = ballot_;
  write.entries = log_.EntriesAfter(std::exchange(written_, last), last);
  write.commit = {commit_, term()};
  pending_writes_.push_back({write.id, last, now_});
  return write;
}

Effects Core::TakeEffects() {
  if (auto* leader = std::get_if<Leader>(&role_)) Flush(*leader);
  if (auto* follower = std::get_if<Follower>(&role_)) Flush(*follower);

  Effects effects = std::exchange(effects_, {});
  effects.write = TakeWrite();
  if (promise_write_ == 0) effects.to_send = std::exchange(outbox_, {});
  effects.to_apply = log_.EntriesAfter(std::exchange(applied_, commit_), commit_);
  log_.Evict(std::min(applied_, durable_), options_.cache_bytes);
  return effects;
}

}  // namespace colonnade::raft
