#include "node/cluster/data/replica_keeper.h"

#include <algorithm>

#include "base/async/signal.h"
#include "base/log.h"
#include "catalog/replication.h"
#include "catalog/settings.h"

namespace colonnade::node {
namespace {

using catalog::PartId;

constexpr Duration kRound = 200ms;
constexpr Duration kRetryAfter = 2s;
constexpr size_t kMostRestoresAtOnce = 4;

// A node that is no replica keeps what it fetched for a query this many times longer than dead
// data.
constexpr int kBorrowedGraceFactor = 30;

}  // namespace

ReplicaKeeper::ReplicaKeeper(Runtime runtime, Consensus& consensus, tablet::PartStore& store,
                             Fetcher& fetcher)
    : runtime_(runtime),
      consensus_(consensus),
      store_(store),
      fetcher_(fetcher),
      noticed_(std::make_shared<catalog::Catalog>()) {
  tasks_.Spawn(Run());
}

Task<> ReplicaKeeper::Run() {
  // After a restart the catalog may be older than the files, and not know that they belong here.
  while (!(co_await consensus_.ReadStrict(Patience(runtime_.clock).For())).ok()) {
    co_await Sleep(runtime_.clock, kRound);
  }
  while (true) {
    co_await Sleep(runtime_.clock, kRound);
    const catalog::CatalogPtr catalog = consensus_.catalog();
    // A node that was dropped from the cluster may have the last copy of something.
    if (!catalog->members.contains(consensus_.self())) continue;
    if (catalog != noticed_) NoticeChanges(*catalog);
    noticed_ = catalog;
    for (const TabletId id : store_.TakeChangedTablets()) untidy_[id];
    for (auto entry = untidy_.begin(); entry != untidy_.end();) {
      const bool tidy = co_await Tidy(catalog, entry->first, entry->second);
      entry = tidy ? untidy_.erase(entry) : std::next(entry);
    }
  }
}

void ReplicaKeeper::NoticeChanges(const catalog::Catalog& catalog) {
  for (const auto& [id, tablet] : catalog.tablets) {
    if (noticed_->FindTablet(id) != tablet.get()) untidy_[id];
  }
  for (const auto& [id, tablet] : noticed_->tablets) {
    if (!catalog.tablets.contains(id)) untidy_[id];
  }
}

Task<bool> ReplicaKeeper::Tidy(catalog::CatalogPtr catalog, TabletId id, Untidy& state) {
  const catalog::Tablet* tablet = catalog->FindTablet(id);
  const bool is_replica = tablet != nullptr && catalog::IsReplica(*tablet, consensus_.self());
  std::set<PartId> listed;
  bool whole = true;
  if (tablet != nullptr) {
    for (const auto& [first_row_id, part] : tablet->parts) listed.insert(part->id);
    if (is_replica) whole = FetchMissing(catalog, *tablet, state);
  }

  const Instant now = runtime_.clock.Now();
  const Duration grace = catalog::SettingDuration(*catalog, catalog::setting::kRetiredPartGrace);
  std::map<PartId, Instant> unwanted_since;
  std::vector<PartId> expired;
  bool tidy = whole;
  for (const PartId part : store_.List(id)) {
    const bool is_listed = listed.contains(part);
    if (is_listed && is_replica) continue;
    tidy = false;
    if (!is_listed && catalog::MayCommit(*catalog, part.transaction)) continue;
    const auto earlier = state.unwanted_since.find(part);
    const Instant since = earlier == state.unwanted_since.end() ? now : earlier->second;
    unwanted_since.emplace_hint(unwanted_since.end(), part, since);
    // The inputs of a flush or merge stay until their output is here.
    const bool may_be_needed = !whole && store_.Holds(id, part);
    if (!may_be_needed && now - since >= (is_listed ? kBorrowedGraceFactor * grace : grace)) {
      expired.push_back(part);
    }
  }
  state.unwanted_since = std::move(unwanted_since);
  if (!expired.empty()) co_await store_.Remove(id, std::move(expired));
  if (tidy) failed_at_.erase(id);
  co_return tidy;
}

// Returns whether nothing is missing.
bool ReplicaKeeper::FetchMissing(const catalog::CatalogPtr& catalog, const catalog::Tablet& tablet,
                                 Untidy& state) {
  std::set<PartId> missing;
  std::vector<const catalog::Part*> overdue;
  for (const auto& [first_row_id, part] : tablet.parts) {
    if (store_.Holds(tablet.id, part->id)) continue;
    missing.insert(part->id);
    if (state.missing_before.contains(part->id) && !store_.IsArriving(tablet.id, part->id)) {
      overdue.push_back(part.get());
    }
  }
  state.missing_before = std::move(missing);

  const auto failure = failed_at_.find(tablet.id);
  const bool resting =
      failure != failed_at_.end() && runtime_.clock.Now() < failure->second + kRetryAfter;
  if (!overdue.empty() && !resting && restoring_.size() < kMostRestoresAtOnce &&
      restoring_.insert(tablet.id).second) {
    tasks_.Spawn(Restore(catalog, tablet.id, std::move(overdue)));
  }
  return state.missing_before.empty();
}

Task<> ReplicaKeeper::Restore(catalog::CatalogPtr catalog, TabletId id,
                              std::vector<const catalog::Part*> parts) {
  const Status restored = co_await fetcher_.Restore(*catalog->tablets.at(id), parts);
  restoring_.erase(id);
  if (restored.ok()) {
    LogDebug("fetched {} missing parts of tablet {}", parts.size(), Raw(id));
    failed_at_.erase(id);
  } else if (restored.error().code() != sqlstate::kSerializationFailure &&
             failed_at_.insert_or_assign(id, runtime_.clock.Now()).second) {
    LogWarning("cannot complete this node's replica of tablet {} yet: {}", Raw(id),
               restored.error().message());
  }
}

}  // namespace colonnade::node
