#include "node/cluster/data/placement.h"

#include <algorithm>
#include <tuple>

#include "catalog/convert.h"

namespace colonnade::node {
namespace {

// Adds members until there are enough: the living first, then those of the least used zone, and
// otherwise in turn, starting at a member that the tablet's id picks.
void Fill(const catalog::Catalog& catalog, const std::set<NodeId>& alive, TabletId tablet,
          size_t wanted, std::vector<NodeId>& replicas) {
  std::vector<const catalog::Member*> candidates;
  for (const auto& [id, member] : catalog.members) candidates.push_back(&member);
  if (candidates.empty()) return;
  std::ranges::rotate(candidates, candidates.begin() + Raw(tablet) % candidates.size());
  std::erase_if(candidates,
                [&](const auto* member) { return std::ranges::count(replicas, member->id) > 0; });

  const auto drawbacks = [&](const catalog::Member* member) {
    const auto in_zone = [&](NodeId replica) {
      return catalog.members.at(replica).zone == member->zone;
    };
    return std::tuple(!alive.contains(member->id), std::ranges::count_if(replicas, in_zone));
  };
  while (replicas.size() < wanted && !candidates.empty()) {
    const auto best = std::ranges::min_element(candidates, {}, drawbacks);
    replicas.push_back((*best)->id);
    candidates.erase(best);
  }
}

}  // namespace

uint32_t CountTablets(const catalog::Catalog& catalog, const catalog::pb::CreateTable& create) {
  // Enough that a table made on one node can still spread over several.
  constexpr size_t kFewest = 6;
  if (create.tablet_count() != 0)
    return std::min(create.tablet_count(), catalog::kMaxTabletsPerTable);
  return std::clamp<size_t>(2 * catalog.members.size(), kFewest, catalog::kMaxTabletsPerTable);
}

void PlaceTable(const catalog::Catalog& catalog, const std::set<NodeId>& alive, uint64_t first_id,
                catalog::pb::CreateTable& create) {
  const uint64_t count = CountTablets(catalog, create);
  catalog::pb::Table& table = *create.mutable_table();
  table.set_id(first_id);
  table.clear_partitions();
  create.clear_placements();
  catalog::pb::Partition& partition = *table.add_partitions();
  for (uint64_t i = 0; i < count; ++i) {
    const TabletId tablet{first_id + 1 + i};
    catalog::pb::TabletRange& range = *partition.add_tablets();
    range.set_tablet(Raw(tablet));
    range.set_first_slot(i * catalog::kSlotCount / count);
    std::vector<NodeId> replicas;
    Fill(catalog, alive, tablet, table.replicas(), replicas);
    catalog::AddIds(replicas, create.add_placements()->mutable_replicas());
  }
}

std::vector<NodeId> WantedReplicas(const catalog::Catalog& catalog, const std::set<NodeId>& alive,
                                   const catalog::Tablet& tablet) {
  std::vector<NodeId> replicas = tablet.replicas;
  std::erase_if(replicas, [&](NodeId replica) { return !catalog.members.contains(replica); });
  const size_t kept = replicas.size();
  const size_t wanted = catalog.tables.at(tablet.table)->replicas;
  if (kept < wanted) Fill(catalog, alive, tablet.id, wanted, replicas);
  // A dead newcomer would raise the quorum and not help to reach it.
  while (replicas.size() > std::max<size_t>(kept, 1) && !alive.contains(replicas.back()))
    replicas.pop_back();
  return replicas;
}

}  // namespace colonnade::node
