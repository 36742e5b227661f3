#include "tablet/repair/placement.h"

#include <algorithm>

#include "catalog/convert.h"
#include "catalog/replication.h"
#include "tablet/repair/placer.h"

namespace colonnade::tablet {

uint32_t CountTablets(const catalog::Catalog& catalog, const catalog::pb::CreateTable& create) {
  // Enough that a table made on one node can still spread evenly over several.
  constexpr size_t kFewest = 12;
  const size_t wanted = create.tablet_count() != 0 ? create.tablet_count()
                                                   : std::max(kFewest, 2 * catalog.members.size());
  return std::min<size_t>(wanted, catalog::kMaxTabletsPerTable);
}

Status PlaceTable(const catalog::Catalog& catalog, const ClusterView& view, uint64_t first_id,
                  catalog::pb::CreateTable& create) {
  const uint64_t count = CountTablets(catalog, create);
  catalog::pb::Table& table = *create.mutable_table();
  table.set_id(first_id);
  const auto stripes = Placer(catalog, view).Stripe(catalog::FromProto(table), count);
  if (stripes.empty()) {
    return Error(sqlstate::kNotInPrerequisiteState, "no node may hold table \"{}\"", table.name())
        .WithHint("start a node with the database's tag as its --tag");
  }
  table.clear_partitions();
  create.clear_placements();
  catalog::pb::Partition& partition = *table.add_partitions();
  for (uint64_t i = 0; i < count; ++i) {
    catalog::pb::TabletRange& range = *partition.add_tablets();
    range.set_tablet(first_id + 1 + i);
    range.set_first_slot(i * catalog::kSlotCount / count);
    catalog::AddIds(stripes[i], create.add_placements()->mutable_replicas());
  }
  return Ok();
}

std::optional<catalog::pb::Change> RestoreQuorum(const catalog::Catalog& catalog,
                                                 const ClusterView& view,
                                                 const catalog::Tablet& tablet) {
  std::vector<NodeId> living;
  std::vector<NodeId> silent;
  for (const NodeId replica : tablet.replicas) {
    const auto state = view.find(replica);
    (state != view.end() && state->second.alive ? living : silent).push_back(replica);
  }
  const size_t quorum = catalog::AckQuorum(*catalog.tables.at(tablet.table), tablet);
  if (living.size() >= quorum || living.size() + silent.size() >= catalog.members.size())
    return std::nullopt;

  Placer placer(catalog, view);
  for (; living.size() < quorum; silent.pop_back()) {
    const Placer::Node* spare = placer.PickTarget(tablet, living, Placer::Urgency::kAnywhere);
    if (spare == nullptr) return std::nullopt;
    living.push_back(spare->id);
  }
  living.insert(living.end(), silent.begin(), silent.end());
  return MoveChange(tablet, living, catalog::MoveReason::kRepair);
}

Status CheckCanDrain(catalog::Catalog catalog, const ClusterView& view, NodeId node) {
  catalog.draining.Set(node, catalog.version);
  Placer placer(catalog, view);
  if (std::ranges::none_of(placer.nodes(), [](const auto& other) {
        return !other.draining && !other.gone && !other.member->observer;
      })) {
    return Error(sqlstate::kNotInPrerequisiteState, "no other node could lead the cluster");
  }
  for (const auto& [id, tablet] : catalog.tablets) {
    if (!catalog::IsReplica(*tablet, node)) continue;
    const catalog::Table& table = *catalog.tables.at(tablet->table);
    if (const size_t left = placer.CountThatMayHold(table); left < tablet->replicas.size()) {
      return Error(sqlstate::kNotInPrerequisiteState,
                   "table \"{}\" has {} replicas, and only {} nodes would be left to hold them",
                   table.name, tablet->replicas.size(), left)
          .WithHint("add a node first");
    }
  }
  return Ok();
}

catalog::pb::Change MoveChange(const catalog::Tablet& tablet, const std::vector<NodeId>& replicas,
                               catalog::MoveReason reason) {
  catalog::pb::Change change;
  catalog::pb::SetReplicas& move = *change.mutable_set_replicas();
  move.set_tablet(Raw(tablet.id));
  move.set_epoch(tablet.epoch);
  move.set_reason(Raw(reason));
  catalog::AddIds(replicas, move.mutable_replicas());
  return change;
}

}  // namespace colonnade::tablet
