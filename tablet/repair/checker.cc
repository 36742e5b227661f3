#include "tablet/repair/checker.h"

#include <algorithm>
#include <tuple>

namespace colonnade::tablet {
namespace {

using catalog::MoveReason;
using catalog::Table;
using catalog::Tablet;
using Node = Placer::Node;

// What is the same for all of a table's tablets.
struct Options {
  Options(const Table& table, Placer& placer) {
    for (const Node& node : placer.nodes()) {
      if (!placer.MayHold(table, node)) continue;
      ++nodes;
      if (node.alive && std::ranges::count(zones, node.zone) == 0) zones.push_back(node.zone);
    }
  }

  size_t nodes = 0;
  std::vector<size_t> zones;
};

NodeId LeastNeeded(const Tablet& tablet, const Placer& placer) {
  return std::ranges::max(tablet.replicas, {}, [&](NodeId replica) {
    const Node& node = *placer.Find(replica);
    return std::tuple(!node.is_whole(tablet), placer.CountInZone(tablet.replicas, node.zone),
                      node.load);
  });
}

Finding Diagnose(const Table& table, const Tablet& tablet, const Options& options, Placer& placer) {
  size_t allowed = 0;
  const Node* barred = nullptr;
  for (const NodeId replica : tablet.replicas) {
    const Node* node = placer.Find(replica);
    if (node == nullptr) return {&tablet, MoveReason::kRepair, replica};
    if (placer.MayHold(table, *node)) {
      ++allowed;
    } else if (barred == nullptr ||
               std::pair(node->gone, node->draining) > std::pair(barred->gone, barred->draining)) {
      barred = node;
    }
  }
  const size_t wanted = table.everywhere ? options.nodes : table.replicas;
  if (tablet.replicas.size() > wanted && allowed > 0) {
    if (barred != nullptr && barred->gone) return {&tablet, MoveReason::kRepair, barred->id};
    if (tablet.move != MoveReason::kNone) return {};
    return {&tablet,
            barred != nullptr && barred->draining ? MoveReason::kDrain : MoveReason::kPlacement,
            barred != nullptr ? barred->id : LeastNeeded(tablet, placer)};
  }
  const bool has_spare = allowed < options.nodes;
  if (!has_spare) return {};
  if (barred != nullptr && barred->gone) return {&tablet, MoveReason::kRepair, barred->id};
  if (tablet.replicas.size() < wanted) return {&tablet, MoveReason::kRepair};
  for (const NodeId replica : tablet.replicas) {
    if (placer.IsFull(*placer.Find(replica), tablet))
      return {&tablet, MoveReason::kRepair, replica};
  }

  // The rest can wait, so that a tablet never has more than one copy beyond its number.
  if (tablet.move != MoveReason::kNone) return {};
  if (barred != nullptr) {
    return {&tablet, barred->draining ? MoveReason::kDrain : MoveReason::kPlacement, barred->id};
  }
  const bool has_unused_zone = std::ranges::any_of(
      options.zones, [&](size_t zone) { return placer.CountInZone(tablet.replicas, zone) == 0; });
  if (!has_unused_zone) return {};
  const Node* crowded = nullptr;
  for (const NodeId replica : tablet.replicas) {
    const Node* node = placer.Find(replica);
    const bool shares_zone = placer.CountInZone(tablet.replicas, node->zone) > 1;
    if (shares_zone && (crowded == nullptr || node->load > crowded->load)) crowded = node;
  }
  return crowded == nullptr ? Finding() : Finding{&tablet, MoveReason::kPlacement, crowded->id};
}

void Examine(const Table& table, const Tablet& tablet, const Options& options, Placer& placer,
             Checkup& checkup) {
  size_t whole = 0;
  size_t caught_up = 0;
  for (const NodeId replica : tablet.replicas) {
    const Node* node = placer.Find(replica);
    if (node == nullptr) continue;
    checkup.holds_any[node->place] = true;
    whole += node->is_whole(tablet) ? 1 : 0;
    caught_up += node->has_caught_up(tablet) ? 1 : 0;
  }
  for (const NodeId retiring : tablet.retiring) {
    const Node* node = placer.Find(retiring);
    if (node == nullptr) continue;
    checkup.holds_any[node->place] = true;
    whole += node->alive ? 1 : 0;
  }
  if (whole < tablet.replicas.size()) ++checkup.degraded;

  if (tablet.move != MoveReason::kNone) {
    ++checkup.moving;
    if (caught_up == tablet.replicas.size()) return checkup.caught_up.push_back(&tablet);
  }
  Finding finding = Diagnose(table, tablet, options, placer);
  const auto& leaders = placer.colocation().leaders();
  if (const auto leader = leaders.find(tablet.id); leader != leaders.end()) {
    const std::vector<NodeId>& there = leader->second->replicas;
    const bool urgent = finding.reason == MoveReason::kRepair;
    if (std::ranges::is_permutation(tablet.replicas, there)) {
      finding = {};  // Whatever is wrong, the leader finds out first.
    } else if (placer.MayFollow(tablet, there) && (urgent || tablet.move == MoveReason::kNone)) {
      const bool has_reason = finding.tablet != nullptr;
      finding = {&tablet, has_reason ? finding.reason : MoveReason::kPlacement, finding.leaving};
      finding.follows = leader->second;
    } else if (finding.reason == MoveReason::kPlacement) {
      finding = {};
    }
  }
  finding.whole_copies = whole;
  if (finding.tablet != nullptr) checkup.findings.push_back(finding);
}

}  // namespace

Checkup CheckTablets(const catalog::Catalog& catalog, Placer& placer) {
  Checkup checkup{.holds_any = std::vector<bool>(placer.nodes().size())};
  for (const auto& [id, table] : catalog.tables) {
    const Options options(*table, placer);
    for (const TabletId tablet : table->tablets()) {
      Examine(*table, *catalog.tablets.at(tablet), options, placer, checkup);
    }
  }
  for (const auto& [key, past] : catalog.past.tables) {
    const Options options(*past.table, placer);
    for (const TabletId id : past.table->tablets()) {
      const Tablet* tablet = catalog.FindTablet(id);
      if (tablet != nullptr && tablet->table == key.first && tablet->last_revision == key.second)
        Examine(*past.table, *tablet, options, placer, checkup);
    }
  }
  std::ranges::stable_sort(checkup.findings, {}, [](const Finding& finding) {
    return std::tuple(finding.reason, finding.whole_copies);
  });
  return checkup;
}

}  // namespace colonnade::tablet
