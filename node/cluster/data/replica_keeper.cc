#include "node/cluster/data/replica_keeper.h"

#include <algorithm>

#include "base/async/signal.h"
#include "catalog/replication.h"
#include "catalog/settings.h"
#include "node/cluster/data/node_report.h"

namespace colonnade::node {
namespace {

using catalog::PartId;

constexpr Duration kRound = 200ms;

// What a node that is no replica fetched for a query stays until it has been unread for this many
// times retired_part_grace.
constexpr int kBorrowedGraceFactor = 6;

// While it is, a copy on a node that is no replica may be the last.
bool IsInNeed(const catalog::Tablet& tablet, const Consensus& consensus) {
  return tablet.move == catalog::MoveReason::kRepair ||
         !std::ranges::all_of(tablet.replicas,
                              [&](NodeId replica) { return consensus.IsWorking(replica); });
}

}  // namespace

ReplicaKeeper::ReplicaKeeper(Runtime runtime, Consensus& consensus, tablet::PartStore& store,
                             Restorer& restorer, const SnapshotHolds& holds)
    : runtime_(runtime),
      consensus_(consensus),
      store_(store),
      restorer_(restorer),
      holds_(holds),
      noticed_(std::make_shared<catalog::Catalog>()) {
  tasks_.Spawn(Run());
}

Task<> ReplicaKeeper::Run() {
  // After a restart the catalog may be older than the files, and not know that they belong here.
  while (!(co_await consensus_.ReadStrict(Patience(runtime_.clock).For())).ok()) {
    co_await Sleep(runtime_.clock, kRound);
  }
  // A round never suspends, so what it drops and reports is true of the latest catalog.
  for (;; co_await Sleep(runtime_.clock, kRound)) {
    const catalog::CatalogPtr catalog = consensus_.catalog();
    // A node that was dropped from the cluster may have the last copy of something.
    if (!catalog->members.contains(consensus_.self())) continue;
    if (catalog != noticed_) NoticeChanges(*catalog);
    noticed_ = catalog;
    for (const TabletId id : store_.TakeChangedTablets()) untidy_[id];

    tablet::NodeReport report{.version = catalog->version, .free_bytes = store_.usable_bytes()};
    for (auto entry = untidy_.begin(); entry != untidy_.end();) {
      auto& [id, state] = *entry;
      const catalog::Tablet* tablet = catalog->FindTablet(id);
      if (tablet == nullptr || !catalog::IsReplica(*tablet, consensus_.self())) {
        state.missing.clear();
      } else if (const auto gap = FindGap(*tablet, state)) {
        report.gaps[id] = *gap;
        restorer_.Request(*tablet);
      }
      if (state.missing.empty()) restorer_.Forget(id);
      const bool has_more = DropUnwanted(*catalog, id, state);
      entry = has_more || !state.missing.empty() ? std::next(entry) : untidy_.erase(entry);
    }
    Report(std::move(report));
  }
}

// Walks both catalogs in step. A tablet that has not changed is the same object in each.
void ReplicaKeeper::NoticeChanges(const catalog::Catalog& catalog) {
  const NodeId self = consensus_.self();
  const auto end = noticed_->tablets.end();
  auto before = noticed_->tablets.begin();
  for (const auto& [id, tablet] : catalog.tablets) {
    for (; before != end && before->first < id; ++before) untidy_[before->first];
    const catalog::Tablet* earlier = nullptr;
    if (before != end && before->first == id) {
      earlier = before->second.get();
      ++before;
    }
    if (earlier == tablet.get()) continue;
    if (catalog::MustKeep(*tablet, self) ||
        (earlier != nullptr && catalog::MustKeep(*earlier, self))) {
      untidy_[id];
      saw_move_ = saw_move_ || tablet->moved_at > noticed_->version;
    }
  }
  for (; before != end; ++before) untidy_[before->first];
}

std::optional<tablet::Gap> ReplicaKeeper::FindGap(const catalog::Tablet& tablet, Untidy& state) {
  std::set<PartId> missing;
  std::optional<tablet::Gap> gap;
  for (const auto& [first_row_id, part] : tablet.parts) {
    if (store_.Holds(tablet.id, *part)) continue;
    missing.insert(part->id);
    const bool on_its_way =
        !state.missing.contains(part->id) || store_.IsArriving(tablet.id, part->id);
    if (on_its_way && part->version > tablet.moved_at) continue;
    gap = {.oldest = gap ? std::min(gap->oldest, part->version) : part->version,
           .stuck = restorer_.IsStuck(tablet.id)};
  }
  state.missing = std::move(missing);
  return gap;
}

bool ReplicaKeeper::DropUnwanted(const catalog::Catalog& catalog, TabletId id, Untidy& state) {
  const catalog::Tablet* tablet = catalog.FindTablet(id);
  std::set<PartId> listed;
  if (tablet != nullptr) {
    for (const auto& [first_row_id, part] : tablet->parts) listed.insert(part->id);
  }
  const bool must_keep = tablet != nullptr && catalog::MustKeep(*tablet, consensus_.self());
  const Instant now = runtime_.clock.Now();
  const Duration grace = SettingDuration(catalog, catalog::setting::kRetiredPartGrace);

  std::map<PartId, Instant> unwanted_since;
  std::vector<PartId> expired;
  bool has_more = false;
  for (const PartId part : store_.List(id)) {
    const bool is_listed = listed.contains(part);
    if (is_listed && must_keep) continue;
    has_more = true;
    if (!is_listed && catalog::MayCommit(catalog, part.transaction)) continue;
    const Instant since = state.unwanted_since.try_emplace(part, now).first->second;
    unwanted_since.emplace_hint(unwanted_since.end(), part, since);
    // The inputs of a flush or merge stay until their output is here.
    const bool awaits_output = !state.missing.empty() && store_.Holds(id, part);
    const bool in_use = is_listed
                            ? now < store_.LastOpened(id, part) + kBorrowedGraceFactor * grace ||
                                  IsInNeed(*tablet, consensus_)
                            : holds_.Keeps(id, part);
    if (now - since >= grace && !awaits_output && !in_use) expired.push_back(part);
  }
  state.unwanted_since = std::move(unwanted_since);
  if (!expired.empty()) store_.Remove(id, expired);
  return has_more;
}

void ReplicaKeeper::Report(tablet::NodeReport report) {
  const NodeId leader = consensus_.status().leader;
  const Instant now = runtime_.clock.Now();
  const bool has_news = saw_move_ || leader != reported_to_ || report.gaps != reported_gaps_;
  if (leader == NodeId{} || (!has_news && now < report_at_)) return;
  consensus_.peers().Send(leader, Service::kNodeReport, Lane::kData, {EncodeNodeReport(report)});
  saw_move_ = false;
  reported_to_ = leader;
  reported_gaps_ = std::move(report.gaps);
  report_at_ = now + kReportInterval;
}

}  // namespace colonnade::node
