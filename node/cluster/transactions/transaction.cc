#include "node/cluster/transactions/transaction.h"

#include <algorithm>
#include <array>
#include <deque>
#include <utility>

#include "catalog/apply.h"
#include "catalog/convert.h"
#include "catalog/replication.h"
#include "catalog/settings.h"
#include "node/cluster/tables/table_keeper.h"
#include "node/cluster/transactions/column_groups.h"
#include "node/cluster/transactions/table_sink.h"
#include "tablet/repair/placement.h"

namespace colonnade::node {
namespace {

// In all tables together.
constexpr size_t kMostHeldBytes = size_t{2} << 20;
// Encoding this much takes less time than handing it to another thread.
constexpr size_t kSmallChangeBytes = size_t{128} << 10;

// One batch of each kind, as a writer's work goes by the batch.
Status Pour(const HeldRows& held, TableSink& sink) {
  std::vector<Batch> inserted, deleted, before, after;
  for (const auto& [place, changes] : held.changes) {
    if (changes->added.rows > 0)
      (changes->is_update() ? after : inserted).push_back(changes->added);
    if (changes->removed.rows > 0)
      (changes->is_update() ? before : deleted).push_back(changes->removed);
  }
  if (!deleted.empty()) TRY(sink.Change({.removed = Concatenate(deleted)}, 0));
  if (!after.empty()) TRY(sink.Change({Concatenate(after), Concatenate(before)}, 0));
  if (!inserted.empty()) TRY(sink.Change({.added = Concatenate(inserted)}, 0));
  return Ok();
}

bool HasUpdate(const HeldRows& held) {
  for (const auto& [place, changes] : held.changes) {
    if (changes->is_update()) return true;
  }
  return false;
}

// Whether the log reaches just the nodes that the tablet's rows are for, commits only what enough
// of them have synced, and has room on each. One synced round then does the work of two.
bool CanLogServeAsJournal(Consensus& consensus, TabletId id) {
  const catalog::Catalog& latest = *consensus.catalog();
  const catalog::Tablet& tablet = *latest.tablets.at(id);
  size_t voters = 0;
  size_t alive = 0;
  for (const auto& [node, member] : latest.members) {
    if (!catalog::IsReplica(tablet, node)) return false;
    voters += consensus.RoleOf(node) == Role::kObserver ? 0 : 1;
    alive += node == consensus.self() || consensus.peers().IsAlive(node) ? 1 : 0;
  }
  for (const auto& [alert, raised] : latest.alerts) {
    if (alert.first == "low_space") return false;
  }
  // Without a quorum, a proposal would leave the outcome unknown where the pipeline refuses.
  return catalog::AckQuorum(*latest.TableOf(tablet), tablet) <= std::min(voters / 2 + 1, alive);
}

}  // namespace

Transaction::Transaction(Services& services, catalog::CatalogPtr snapshot)
    : services_(services),
      snapshot_(std::move(snapshot)),
      hold_(services.data->holds.Hold(snapshot_)) {}

catalog::CatalogPtr Transaction::Share() const {
  return overlay_ ? std::make_shared<const catalog::Catalog>(*overlay_) : snapshot_;
}

catalog::Catalog& Transaction::NextOverlay() {
  if (!overlay_) overlay_ = *snapshot_;
  overlay_->version = overlay_version_ = std::max(overlay_version_, snapshot_->version) + 1;
  return *overlay_;
}

Status Transaction::Adopt(const catalog::pb::Change& change) {
  return catalog::ApplyChange(NextOverlay(), change);
}

Status Transaction::Record(catalog::pb::Change change) {
  TRY(Adopt(change));
  *record_.add_changes() = std::move(change);
  return Ok();
}

Task<Result<uint64_t>> Transaction::ReserveIds(const RequestContext& request, uint32_t count) {
  catalog::pb::Commit reservation;
  reservation.add_changes()->set_reserve_ids(count);
  const Result<catalog::Outcome> outcome =
      co_await request.data.committer.CommitAlone(std::move(reservation), request.patience);
  if (!outcome.ok()) co_return NoLeaderToCommit();
  NextOverlay().next_id = outcome->first_id + count;
  co_return outcome->first_id;
}

Task<Result<ObjectId>> Transaction::Define(RequestContext& request, catalog::pb::Change change) {
  CO_TRY(co_await FlushAll(request));
  // Its tablets come as the snapshot has them, or this transaction would work on rows unseen.
  if (const ObjectId donor{change.alter_table().donor()}; donor != ObjectId{})
    footprint(donor).read_all = true;
  ObjectId id{};
  if (const uint32_t count = tablet::CountNewIds(catalog(), change); count > 0) {
    const uint64_t first_id = CO_TRY(co_await ReserveIds(request, count));
    id = CO_TRY(tablet::AssignIds(catalog(), ViewOfMembers(request.consensus), first_id, change));
  }
  CO_TRY(Record(std::move(change)));
  co_return id;
}

Task<Status> Transaction::Write(RequestContext& request, ObjectId id, RowChanges changes) {
  if (changes.added.rows + changes.removed.rows == 0) co_return Ok();
  const catalog::Table& table = *catalog().tables.at(id);
  const size_t bytes = changes.EstimateBytes();
  Footprint& noted = footprint(id);
  if (!WouldHold(changes)) {
    co_await request.Compute(false, [&] { noted.NoteWrite(*snapshot_, table, changes); });
    CO_TRY(co_await Flush(request, std::array{id}));
    std::map<ObjectId, HeldRows> alone;
    alone[id].changes.Set(0, std::make_shared<const RowChanges>(std::move(changes)));
    alone[id].bytes = bytes;
    co_return co_await Store(request, std::move(alone));
  }
  noted.NoteWrite(*snapshot_, table, changes);
  held_[id].Add(table, std::move(changes));
  size_t held_bytes = 0;
  for (const auto& [held_table, rows] : held_) held_bytes += rows.bytes;
  co_return held_bytes > kMostHeldBytes ? co_await FlushAll(request) : Ok();
}

bool Transaction::WouldHold(const RowChanges& changes) {
  return changes.EstimateBytes() <= kSmallChangeBytes;
}

void Transaction::Absorb(ObjectId table, const HeldRows& rows, const Footprint& footprint) {
  HeldRows& own = held_[table];
  for (const auto& [place, changes] : rows.changes) own.changes.Set(own.changes.size(), changes);
  own.bytes += rows.bytes;
  footprints_[table].Absorb(footprint);
}

const HeldRows* Transaction::held(ObjectId table) const {
  const auto found = held_.find(table);
  return found == held_.end() ? nullptr : &found->second;
}

Task<Status> Transaction::Flush(RequestContext& request, std::span<const ObjectId> tables) {
  std::map<ObjectId, HeldRows> rows;
  for (const ObjectId table : tables) rows.insert(held_.extract(table));
  return Store(request, std::move(rows));
}

Task<Status> Transaction::FlushAll(RequestContext& request) {
  return Store(request, std::exchange(held_, {}));
}

// All tables' parts travel at once.
Task<Status> Transaction::Store(RequestContext& request, std::map<ObjectId, HeldRows> rows) {
  if (rows.empty()) co_return Ok();
  const Version before = catalog().version;
  std::deque<TableSink> sinks;
  Status stored;
  for (const auto& entry : rows) {
    const HeldRows& held = entry.second;
    std::vector<ColumnId> hidden;
    if (HasUpdate(held)) hidden.push_back(catalog::kChangeColumn);
    TableSink& sink = sinks.emplace_back(request, *this, catalog().tables.at(entry.first), hidden);
    stored =
        co_await request.Compute(held.bytes <= kSmallChangeBytes, [&] { return Pour(held, sink); });
    if (!stored.ok()) break;
    co_await sink.Finish();
  }
  for (TableSink& sink : sinks) stored = co_await sink.Close(std::move(stored));
  CO_TRY(stored);
  for (const auto& [table, held] : rows)
    CO_TRY(co_await FollowInColumnGroups(request, *this, table, before));
  co_return Ok();
}

Task<Status> Transaction::PrepareToWrite(const RequestContext& request) {
  if (ticket_) co_return Ok();
  Committer::Ticket ticket = CO_TRY(co_await request.data.committer.Begin(request.patience));
  if (!ticket_) ticket_.emplace(std::move(ticket));
  co_return Ok();
}

catalog::PartId Transaction::NextPartId(uint32_t count) {
  return {ticket_->id(), std::exchange(next_ordinal_, next_ordinal_ + count)};
}

bool Transaction::MayInline(const catalog::Catalog& latest, const tablet::NewPart& part) const {
  return part.kind == catalog::PartKind::kBatch && latest.tablets.contains(part.tablet) &&
         inline_bytes_ + part.bytes.size() <=
             SettingNumber(latest, catalog::setting::kInlineWriteBytes);
}

Task<Result<catalog::Part>> Transaction::Stage(const RequestContext& request, catalog::PartId id,
                                               tablet::NewPart part) {
  if (part.kind == catalog::PartKind::kBatch) co_await request.data.compactor.Throttle(part.tablet);
  const catalog::CatalogPtr latest = request.consensus.catalog();
  if (MayInline(*latest, part) && CanLogServeAsJournal(request.consensus, part.tablet) &&
      request.data.compactor.AdmitInline(part.bytes.size())) {
    inline_bytes_ += part.bytes.size();
    co_return catalog::Part{.id = id,
                            .rows = part.rows,
                            .bytes = part.bytes.size(),
                            .checksum = part.checksum,
                            .holders = latest->tablets.at(part.tablet)->replicas,
                            .content = part.content,
                            .inline_bytes = std::move(part.bytes)};
  }
  const catalog::Tablet* committed = snapshot_->FindTablet(part.tablet);
  if (committed != nullptr && part.kind == catalog::PartKind::kSegment) NoteLoad(committed->table);
  const catalog::CatalogPtr known = Share();
  co_return co_await request.data.pipeline.Replicate(*known, id, std::move(part), request.patience);
}

Status Transaction::Add(TabletId id, const catalog::Part& staged) {
  const catalog::Tablet& tablet = *catalog().tablets.at(id);
  footprints_[tablet.table];
  catalog::pb::Change change;
  catalog::pb::AddPart& add = *change.mutable_add_part();
  add.set_tablet(Raw(id));
  add.set_definition_version(catalog().TableOf(tablet)->definition_version);
  *add.mutable_part() = catalog::ToProto(staged);
  // The part went to the tablet's latest replicas, which the snapshot may not know.
  *record_.add_changes() = change;
  for (const NodeId replica : tablet.replicas) add.mutable_part()->add_holders(Raw(replica));
  return Adopt(change);
}

void Transaction::NoteLoad(ObjectId table) {
  if (!loads_.contains(table)) loads_[table] = services_.table_keeper->NoteLoad(table);
}

void Transaction::RollBackTo(const Savepoint& savepoint) {
  overlay_ = savepoint.overlay;
  held_ = savepoint.held;
  record_.mutable_changes()->DeleteSubrange(savepoint.changes,
                                            record_.changes_size() - savepoint.changes);
}

}  // namespace colonnade::node
