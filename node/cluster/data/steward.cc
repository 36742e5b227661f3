#include "node/cluster/data/steward.h"

#include "base/async/signal.h"
#include "base/log.h"
#include "catalog/convert.h"
#include "catalog/settings.h"
#include "node/cluster/data/placement.h"

namespace colonnade::node {
namespace {

constexpr Duration kRound = 500ms;
constexpr Duration kLongestBeforeFencing = 1min;
constexpr int kMostTabletsInOneCommit = 1000;

}  // namespace

std::set<NodeId> LivingMembers(Consensus& consensus) {
  std::set<NodeId> alive;
  for (const auto& [id, member] : consensus.catalog()->members) {
    if (id == consensus.self() || consensus.peers().IsAlive(id)) alive.insert(id);
  }
  return alive;
}

Steward::Steward(Runtime runtime, Consensus& consensus, Committer& committer)
    : runtime_(runtime), consensus_(consensus), committer_(committer) {
  tasks_.Spawn(Run());
}

Task<> Steward::Run() {
  std::pair<Version, std::set<NodeId>> well_placed_for;
  while (true) {
    co_await Sleep(runtime_.clock, kRound);
    if (consensus_.status().role != Role::kLeader || !committer_.is_open()) {
      silent_since_.clear();
      continue;
    }
    const catalog::CatalogPtr catalog = consensus_.catalog();
    const std::pair situation(catalog->version, LivingMembers(consensus_));
    FenceDeadWriters(*catalog, situation.second);
    if (situation != well_placed_for && co_await PlaceReplicas(*catalog, situation.second)) {
      well_placed_for = situation;
    }
  }
}

void Steward::FenceDeadWriters(const catalog::Catalog& catalog, const std::set<NodeId>& alive) {
  const Instant now = runtime_.clock.Now();
  const Duration limit = std::min<Duration>(
      kLongestBeforeFencing, SettingDuration(catalog, catalog::setting::kReplaceDeadAfter));
  std::map<catalog::WriterId, Instant> silent_since;
  for (const auto& [id, writer] : catalog.writers) {
    if (alive.contains(writer->node)) continue;
    silent_since[id] = silent_since_.try_emplace(id, now).first->second;
    if (now - silent_since[id] < limit) continue;
    catalog::pb::Edit edit;
    edit.mutable_fence_writer()->set_writer(Raw(id));
    consensus_.Propose(edit.SerializeAsString());
  }
  silent_since_ = std::move(silent_since);
}

Task<bool> Steward::PlaceReplicas(const catalog::Catalog& catalog, const std::set<NodeId>& alive) {
  catalog::pb::Commit record;
  for (const auto& [id, tablet] : catalog.tablets) {
    const std::vector<NodeId> wanted = WantedReplicas(catalog, alive, *tablet);
    if (wanted == tablet->replicas || wanted.empty()) continue;
    catalog::pb::SetReplicas& change = *record.add_changes()->mutable_set_replicas();
    change.set_tablet(Raw(id));
    change.set_epoch(tablet->epoch);
    catalog::AddIds(wanted, change.mutable_replicas());
    if (record.changes_size() == kMostTabletsInOneCommit) break;
  }
  const int tablets = record.changes_size();
  if (tablets == 0) co_return true;
  if ((co_await committer_.CommitAlone(std::move(record), Patience(runtime_.clock))).ok()) {
    LogInfo("gave {} tablets new replicas", tablets);
  }
  co_return false;
}

}  // namespace colonnade::node
