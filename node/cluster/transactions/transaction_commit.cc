// How a transaction gets its record past the guards and intents of catalog/guards.h.
#include <algorithm>
#include <array>
#include <utility>

#include "catalog/convert.h"
#include "catalog/guards.h"
#include "catalog/replication.h"
#include "node/cluster/requests/fingerprint.h"
#include "node/cluster/transactions/revalidate.h"
#include "node/cluster/transactions/shared_commits.h"
#include "node/cluster/transactions/transaction.h"

namespace colonnade::node {
namespace {

// How long the holder of one intent waits for another, before it takes that for a deadlock.
constexpr Duration kDeadlockWait = 5s;

}  // namespace

Task<Status> Transaction::WaitForIntent(const RequestContext& request, ObjectId table) {
  Clock& clock = request.runtime.clock;
  const Instant deadline = request.LockDeadline();
  Instant deadlock = kNever;
  if (has_intent_)
    deadlock = clock.Now() + kDeadlockWait + request.runtime.random.Between(0, 999) * 1ms;
  while (true) {
    const catalog::Intent* intent = catalog::FindIntent(*request.consensus.catalog(), table);
    if (intent == nullptr || intent->holder == ticket_->id()) co_return Ok();
    CO_TRY(request.CheckMayWait(deadline));
    if (clock.Now() >= deadlock) {
      co_return Error(sqlstate::kDeadlockDetected, "deadlock detected")
          .WithDetail("The transaction holds one table, and has waited too long for another.");
    }
    // A node that is cut off would never see the intent end.
    if (!co_await request.consensus.changed().Wait(clock.Now() + kStopCheckInterval))
      CO_TRY(co_await request.consensus.ReadStrict(request.patience.For()));
  }
}

Task<Status> Transaction::TakeIntent(const RequestContext& request, ObjectId table,
                                     bool exclusive) {
  CO_TRY(co_await PrepareToWrite(request));
  catalog::pb::Commit record;
  catalog::pb::TakeIntent& take = *record.add_changes()->mutable_take_intent();
  take.set_table(Raw(table));
  take.set_writer(Raw(ticket_->id().writer));
  take.set_sequence(ticket_->id().sequence);
  take.set_exclusive(exclusive);
  while (true) {
    CO_TRY(co_await WaitForIntent(request, table));
    const catalog::Intent* own = catalog::FindIntent(*request.consensus.catalog(), table);
    if (own != nullptr && (own->exclusive || !exclusive)) break;
    const auto taken = co_await request.data.committer.CommitAlone(record, request.patience);
    if (taken.ok()) break;
    const SqlState code = taken.error().code();
    if (code == sqlstate::kUnavailable || code == sqlstate::kOutcomeUnknown)
      co_return NoLeaderToCommit();
    if (code != sqlstate::kLockNotAvailable) co_return Conflict();
  }
  has_intent_ = true;
  co_return Ok();
}

Task<Status> Transaction::ClaimFirst(const RequestContext& request, const Contention& contention) {
  for (const auto& [table, exclusive] : contention.tables) {
    if (snapshot_->tables.contains(table)) CO_TRY(co_await TakeIntent(request, table, exclusive));
  }
  RollBackTo({});
  record_.Clear();
  footprints_.clear();
  snapshot_ = request.consensus.catalog();
  hold_.emplace(request.data.holds.Hold(snapshot_));
  co_return Ok();
}

// A long load would otherwise fail whenever one of its tablets moved.
Task<Status> Transaction::FollowMoves(const RequestContext& request) {
  DataPlane& data = request.data;
  for (catalog::pb::Change& change : *record_.mutable_changes()) {
    if (!change.has_add_part()) continue;
    const catalog::CatalogPtr latest = request.consensus.catalog();
    const catalog::Tablet* tablet = latest->FindTablet(TabletId{change.add_part().tablet()});
    if (tablet == nullptr || tablet->moved_at <= snapshot_->version) continue;
    const catalog::Part part = catalog::FromProto(change.add_part().part());
    if (catalog::HasQuorum(*latest->TableOf(*tablet), *tablet, part.holders)) continue;

    if (part.is_inline()) {
      catalog::Part moved = part;
      moved.holders = tablet->replicas;
      *change.mutable_add_part()->mutable_part() = catalog::ToProto(moved);
      continue;
    }

    std::vector<Buffer> bytes;
    CO_TRY(co_await data.downloader.Download(*tablet, std::array{&part}, bytes, request.patience));
    const catalog::Part again = CO_TRY(co_await data.pipeline.Replicate(
        *latest, part.id, {tablet->id, part.kind, part.rows, bytes[0], part.checksum, part.content},
        request.patience));
    *change.mutable_add_part()->mutable_part() = catalog::ToProto(again);
  }
  co_return Ok();
}

// Nobody else can have written a table that the transaction created.
Task<Status> Transaction::PrepareRecord(RequestContext& request) {
  CO_TRY(co_await FlushAll(request));
  CO_TRY(co_await PrepareToWrite(request));
  for (const auto& [table, footprint] : footprints_) {
    if (footprint.needs_guard() && snapshot_->tables.contains(table))
      *record_.add_guards() = footprint.ToGuard(table, snapshot_->version);
  }
  co_return Ok();
}

// Does what this node's catalog says must be done before the record has a chance.
Task<Status> Transaction::ClearGuards(RequestContext& request, bool with_intents) {
  for (const auto& [table, footprint] : footprints_) {
    const catalog::Catalog& latest = *request.consensus.catalog();
    const catalog::Intent* intent = catalog::FindIntent(latest, table);
    if (with_intents && footprint.writes() && snapshot_->tables.contains(table)) {
      CO_TRY(co_await TakeIntent(request, table, false));
    } else if (intent != nullptr && (intent->exclusive || footprint.writes())) {
      CO_TRY(co_await WaitForIntent(request, table));
    }
  }
  for (catalog::pb::Guard& guard : *record_.mutable_guards()) {
    const catalog::CatalogPtr latest = request.consensus.catalog();
    const std::optional<SqlState> doubt = catalog::CheckGuard(*latest, guard, ticket_->id());
    if (doubt == sqlstate::kSerializationFailure) co_return Conflict();
    if (doubt != sqlstate::kSnapshotTooOld) continue;
    const ObjectId table{guard.table()};
    CO_TRY(co_await Revalidate(request, {.table = table,
                                         .footprint = footprints_.at(table),
                                         .snapshot = *snapshot_,
                                         .overlay = catalog(),
                                         .latest = *latest,
                                         .validated_through = guard.validated_through()}));
    guard.set_validated_through(latest->version);
  }
  co_return Ok();
}

// A large write first compares itself with what came since, holding nobody up. Only if still more
// has come by then does it make the others wait, and then there is little left to compare.
Task<Result<catalog::Outcome>> Transaction::ProposeUntilDecided(RequestContext& request) {
  bool with_intents = false;
  while (true) {
    CO_TRY(co_await ClearGuards(request, with_intents));
    CO_TRY(co_await FollowMoves(request));
    CO_TRY(request.CheckNotStopped());
    const catalog::Outcome outcome =
        CO_TRY(co_await request.data.committer.Commit(*ticket_, record_, request.patience));
    if (!outcome.may_retry) co_return outcome;
    if (outcome.rejection == sqlstate::kSerializationFailure) co_return Conflict();
    with_intents |= outcome.rejection == sqlstate::kSnapshotTooOld;
    for (const catalog::pb::Change& change : record_.changes()) {
      if (change.has_add_partitions()) footprints_[ObjectId{change.add_partitions().table()}];
    }
  }
}

bool Transaction::IsSmallWrite() const {
  if (overlay_ || ticket_ || held_.size() != 1 || footprints_.size() != 1) return false;
  const Footprint& footprint = footprints_.begin()->second;
  return !footprint.wrote_unlisted && !footprint.read_all;
}

Task<Result<Response>> Transaction::Commit(RequestContext& request, Response response,
                                           uint64_t fingerprint) {
  const std::string& label = request.options.label;
  if (!has_changes() && (label.empty() || !meant_to_write_)) {
    response.version = snapshot_->version;
    co_return response;
  }
  if (IsSmallWrite()) {
    const auto& [table, rows] = *held_.begin();
    const std::optional<Version> shared = CO_TRY(co_await services_.shared_commits->Commit(
        request, {snapshot_->tables.at(table), rows, footprints_.at(table), snapshot_, is_doubted_,
                  label, fingerprint, response.row_count, response.rows_rejected}));
    if (shared) {
      response.version = *shared;
      co_return response;
    }
  }
  if (is_doubted_) {
    const auto current = CO_TRY(co_await request.consensus.ReadStrict(request.patience.For()));
    for (const auto& [table, footprint] : footprints_) {
      if (!BindsAlike(*snapshot_, *current, table)) co_return Conflict();
    }
  }
  Result<catalog::Outcome> outcome = Conflict();
  if (std::ranges::none_of(held_, [](const auto& one) { return one.second.has_unchecked_keys; })) {
    record_.set_label(label);
    record_.set_fingerprint(label.empty() ? 0 : fingerprint);
    record_.set_row_count(response.row_count);
    record_.set_rows_rejected(response.rows_rejected);
    CO_TRY(co_await PrepareRecord(request));
    outcome = co_await ProposeUntilDecided(request);
  }
  if (outcome.ok()) co_return Conclude(*outcome, label, std::move(response));
  // The conflict may be with an earlier copy of this very request.
  if (outcome.error().code() == sqlstate::kSerializationFailure) {
    if (auto answer = AnswerToRetry(request, *request.consensus.catalog(), fingerprint))
      co_return *answer;
  }
  co_return outcome.error();
}

Task<Result<catalog::Outcome>> Transaction::ProposeShared(
    RequestContext& request, std::span<const catalog::pb::Commit::SharedLabel> labels) {
  CO_TRY(co_await PrepareRecord(request));
  if (is_doubted_) record_.set_bound_at(snapshot_->version);
  record_.mutable_shared_labels()->Add(labels.begin(), labels.end());
  co_return co_await request.data.committer.Commit(*ticket_, std::move(record_), request.patience);
}

}  // namespace colonnade::node
