#include "node/cluster/data/snapshot_holds.h"

#include <algorithm>

#include "base/async/promise.h"
#include "base/async/signal.h"
#include "catalog/convert.h"
#include "catalog/replication.h"
#include "catalog/settings.h"
#include "node/cluster/data/data.pb.h"

namespace colonnade::node {
namespace {

constexpr int kIntervalsInLease = 4;

// For each node, the parts that it may have, and would drop but for these snapshots.
std::map<NodeId, pb::KeepParts> ListOutdated(
    const std::map<Version, catalog::CatalogPtr>& snapshots, const catalog::Catalog& latest) {
  std::map<NodeId, pb::KeepParts> lists;
  std::set<const catalog::Tablet*> seen_tablets;
  std::set<std::pair<NodeId, const catalog::Part*>> seen_parts;
  for (const auto& [version, snapshot] : snapshots) {
    for (const auto& [id, tablet] : snapshot->tablets) {
      const catalog::Tablet* now = latest.FindTablet(id);
      if (now == tablet.get() || !seen_tablets.insert(tablet.get()).second) continue;
      std::set<NodeId> nodes(tablet->replicas.begin(), tablet->replicas.end());
      nodes.insert(tablet->retiring.begin(), tablet->retiring.end());
      if (now != nullptr) nodes.insert(now->replicas.begin(), now->replicas.end());
      for (const auto& [place, part] : tablet->parts) {
        if (catalog::IsListed(latest, id, *part)) continue;
        for (const NodeId node : nodes) {
          if (!seen_parts.emplace(node, part.get()).second) continue;
          lists[node].add_tablets(Raw(id));
          *lists[node].add_parts() = catalog::ToProto(part->id);
        }
      }
    }
  }
  return lists;
}

}  // namespace

SnapshotHolds::SnapshotHolds(Runtime runtime, Consensus& consensus)
    : runtime_(runtime), consensus_(consensus) {
  consensus.peers().OnMessage(
      Service::kKeepParts, [this](NodeId from, const Message& message) { OnKeep(from, message); });
  tasks_.Spawn(Run());
}

SnapshotHolds::Held SnapshotHolds::Hold(catalog::CatalogPtr snapshot) {
  Held held;
  held.entries_ = entries_;
  held.entry_ = entries_->insert(entries_->end(), {std::move(snapshot), runtime_.clock.Now()});
  return held;
}

bool SnapshotHolds::Keeps(TabletId tablet, const catalog::PartId& part) const {
  return std::ranges::any_of(
      leases_, [&](const auto& lease) { return lease.second.parts.contains({tablet, part}); });
}

// Short enough that a part is spoken for before its grace is over.
Duration SnapshotHolds::Interval() const {
  const Duration grace =
      SettingDuration(*consensus_.catalog(), catalog::setting::kRetiredPartGrace);
  return std::clamp<Duration>(grace / kIntervalsInLease, 50ms, 1s);
}

Task<> SnapshotHolds::Run() {
  while (true) {
    co_await Sleep(runtime_.clock, Interval());
    const Instant now = runtime_.clock.Now();
    std::erase_if(leases_, [&](const auto& lease) { return lease.second.until < now; });

    const Instant begun_by = now - Interval();
    std::map<Version, catalog::CatalogPtr> old;
    for (const Entry& entry : *entries_) {
      if (entry.since > begun_by) break;
      old.emplace(entry.snapshot->version, entry.snapshot);
    }
    if (old.empty()) continue;
    const catalog::CatalogPtr latest = consensus_.catalog();
    const auto lists = co_await Offload(runtime_.executor, Pool::kCompute,
                                        [&] { return ListOutdated(old, *latest); });
    for (const auto& [node, list] : lists) {
      consensus_.peers().Send(node, Service::kKeepParts, Lane::kData, {list.SerializeAsString()});
    }
  }
}

void SnapshotHolds::OnKeep(NodeId from, const Message& message) {
  pb::KeepParts list;
  if (!list.ParseFromString(message.body) || list.tablets_size() != list.parts_size()) return;
  const Duration grace =
      SettingDuration(*consensus_.catalog(), catalog::setting::kRetiredPartGrace);
  Lease lease{.until = runtime_.clock.Now() + std::max(grace, kIntervalsInLease * Interval())};
  for (int i = 0; i < list.parts_size(); ++i) {
    lease.parts.emplace(TabletId{list.tablets(i)}, catalog::FromProto(list.parts(i)));
  }
  leases_[from] = std::move(lease);
}

}  // namespace colonnade::node
