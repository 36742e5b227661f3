#include "node/cluster/data/committer.h"

#include <algorithm>

#include "base/log.h"
#include "base/metrics.h"
#include "catalog/replication.h"

namespace colonnade::node {
namespace {

using catalog::Outcome;

// A new leader prompts a resend at once. This one is for a proposal that the network lost.
constexpr Duration kResendAfter = 500ms;

// A client would rather wait than be told that the outcome is unknown.
constexpr Duration kCommitWait = 3 * kUsualWait;

metrics::Histogram commit_seconds("commit_seconds", "Time from proposing a commit to its outcome.");

// A transaction this far behind the newest no longer holds the floor down.
constexpr uint64_t kLongRunning = 1024;

std::pair<uint64_t, NodeId> Leadership(const Consensus& consensus) {
  const NodeStatus status = consensus.status();
  return {status.term, status.leader};
}

const Outcome* FindOutcome(const catalog::Writer& writer, uint64_t sequence, uint32_t attempt) {
  const Outcome* outcome = writer.outcomes.Find(sequence);
  return outcome != nullptr && outcome->attempt == attempt ? outcome : nullptr;
}

Error NoLeader() {
  return Error(sqlstate::kUnavailable, "the cluster has no leader that this node can reach")
      .WithHint("a majority of the voters must be running and connected");
}

}  // namespace

Error UnknownCommitOutcome() {
  return Error(sqlstate::kOutcomeUnknown, "the write may or may not have been committed")
      .WithHint("retry it under the same label, through any node");
}

Error NoLeaderToCommit() {
  return Error(sqlstate::kUnavailable, "the cluster has no leader that can commit");
}

Committer::Committer(Runtime runtime, Consensus& consensus)
    : runtime_(runtime),
      consensus_(consensus),
      opened_(runtime.executor, runtime.clock),
      abandoned_(runtime.executor, runtime.clock) {
  tasks_.Spawn(WatchCatalog());
  tasks_.Spawn(AnnounceAbandoned());
}

Task<> Committer::OpenWriter() {
  const NodeId self = consensus_.self();
  const uint64_t nonce =
      runtime_.random.Next() ^ static_cast<uint64_t>(runtime_.clock.WallMicros());
  std::pair<catalog::WriterId, std::pair<uint64_t, NodeId>> proposed_for;
  Instant resend_at{};
  while (true) {
    const catalog::Catalog& catalog = *consensus_.catalog();
    const catalog::WriterId latest = catalog::WriterOf(catalog, self);
    if (latest != catalog::WriterId{} && catalog.writers.at(latest)->nonce == nonce) {
      writer_ = latest;
      co_return;
    }
    const std::pair situation(latest, Leadership(consensus_));
    if (!catalog.members.contains(self)) {
      co_await consensus_.changed().Wait();
      continue;
    }
    if (situation != proposed_for || runtime_.clock.Now() >= resend_at) {
      catalog::pb::Edit edit;
      edit.mutable_open_writer()->set_node(Raw(self));
      edit.mutable_open_writer()->set_nonce(nonce);
      edit.mutable_open_writer()->set_replaces(Raw(latest));
      consensus_.Propose(edit.SerializeAsString());
      proposed_for = situation;
      resend_at = runtime_.clock.Now() + kResendAfter;
    }
    co_await consensus_.changed().Wait(resend_at);
  }
}

Task<> Committer::WatchCatalog() {
  while (true) {
    co_await OpenWriter();
    opened_.NotifyAll();
    auto leadership = Leadership(consensus_);
    while (const auto* writer = consensus_.catalog()->writers.Find(writer_)) {
      const bool new_leader = Leadership(consensus_) != leadership;
      leadership = Leadership(consensus_);
      for (const auto& [id, waiter] : waiting_) {
        if (new_leader || FindOutcome(**writer, id.sequence, waiter.attempt))
          waiter.woken.Set(true);
      }
      co_await consensus_.changed().Wait();
    }
    LogWarning("the cluster took this node for dead and fenced its unfinished writes");
    writer_ = {};
    next_sequence_ = 0;
    unsettled_.clear();
    intents_.clear();
    for (const auto& [id, waiter] : waiting_) waiter.woken.Set(true);
  }
}

bool Committer::HasAbandonedIntent() const {
  const catalog::Catalog& catalog = *consensus_.catalog();
  return std::ranges::any_of(intents_, [&](uint64_t sequence) {
    return !unsettled_.contains(sequence) && catalog::MayCommit(catalog, {writer_, sequence});
  });
}

// Any later record would say that they are settled, but an idle node sends none.
Task<> Committer::AnnounceAbandoned() {
  while (true) {
    while (!has_abandoned_) co_await abandoned_.Wait();
    // Others are waiting for an intent, and only disk space for anything else.
    const Instant at_leisure = runtime_.clock.Now() + 1s;
    while (!HasAbandonedIntent() && co_await abandoned_.Wait(at_leisure)) continue;
    has_abandoned_ = false;
    std::erase_if(intents_, [&](uint64_t sequence) { return !unsettled_.contains(sequence); });
    if (!(co_await CommitAlone({}, Patience(runtime_.clock))).ok()) has_abandoned_ = true;
  }
}

Task<Result<Committer::Ticket>> Committer::Begin(Patience patience) {
  const Instant deadline = patience.For();
  while (!is_open()) {
    if (!co_await opened_.Wait(deadline)) co_return NoLeader();
  }
  unsettled_.insert(next_sequence_);
  co_return Ticket(*this, {writer_, next_sequence_++});
}

void Committer::Settle(const Ticket& ticket) {
  if (ticket.id_.writer != writer_) return;
  unsettled_.erase(ticket.id_.sequence);
  if (ticket.decided_) return void(intents_.erase(ticket.id_.sequence));
  has_abandoned_ = true;
  abandoned_.NotifyAll();
}

// A record that is sent only for this is exact. Or else an older transaction that waits for an
// abandoned one's intent would itself keep that from ending.
void Committer::DescribeSettled(catalog::pb::Commit& record) const {
  const bool is_exact = record.changes().empty();
  record.set_floor(next_sequence_);
  for (const uint64_t sequence : unsettled_) {
    if (!is_exact && sequence + kLongRunning >= next_sequence_) return record.set_floor(sequence);
    record.add_held(sequence);
  }
}

Task<Result<Outcome>> Committer::Commit(Ticket& ticket, catalog::pb::Commit record,
                                        Patience patience) {
  const catalog::TransactionId id = ticket.id();
  record.set_writer(Raw(id.writer));
  record.set_sequence(id.sequence);
  record.set_attempt(ticket.attempt_);
  record.set_time_micros(consensus_.AgreedMicros());
  DescribeSettled(record);
  for (const catalog::pb::Change& change : record.changes()) {
    if (change.has_take_intent()) intents_.insert(change.take_intent().sequence());
  }
  catalog::pb::Edit edit;
  *edit.mutable_commit() = std::move(record);
  const std::string bytes = edit.SerializeAsString();
  if (bytes.size() > Consensus::kMaxEditBytes) {
    co_return Error(sqlstate::kLimitExceeded, "the transaction's commit record is over {} MiB",
                    Consensus::kMaxEditBytes >> 20)
        .WithHint("split the work into several transactions");
  }

  const Instant start = runtime_.clock.Now();
  const Instant send_by = patience.For();
  const Instant decide_by = patience.For(kCommitWait);
  bool sent = false;
  while (const auto* writer = consensus_.catalog()->writers.Find(id.writer)) {
    if (const Outcome* outcome = FindOutcome(**writer, id.sequence, ticket.attempt_)) {
      ticket.decided_ = !outcome->may_retry;
      ++ticket.attempt_;
      commit_seconds.Observe(runtime_.clock.Now() - start);
      co_return *outcome;
    }
    const Instant now = runtime_.clock.Now();
    if (now >= (sent ? decide_by : send_by)) break;
    const Promise<bool> woken(runtime_.executor);
    waiting_.emplace(id, Waiter{ticket.attempt_, woken});
    if (consensus_.Propose(bytes)) sent = true;
    co_await woken.WaitUntil(runtime_.clock,
                             std::min(sent ? decide_by : send_by, now + kResendAfter));
    waiting_.erase(id);
  }
  if (!sent) co_return NoLeader();
  co_return UnknownCommitOutcome();
}

Task<Result<Outcome>> Committer::CommitAlone(catalog::pb::Commit record, Patience patience) {
  Ticket ticket = CO_TRY(co_await Begin(patience));
  const Outcome outcome = CO_TRY(co_await Commit(ticket, std::move(record), patience));
  if (outcome.rejection) co_return Error(*outcome.rejection, "the catalog rejected the change");
  co_return outcome;
}

}  // namespace colonnade::node
