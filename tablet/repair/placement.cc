#include "tablet/repair/placement.h"

#include <algorithm>

#include "catalog/convert.h"
#include "catalog/replication.h"
#include "tablet/repair/placer.h"

namespace colonnade::tablet {

std::optional<catalog::pb::Change> RestoreQuorum(const catalog::Catalog& catalog,
                                                 const ClusterView& view,
                                                 const catalog::Tablet& tablet) {
  std::vector<NodeId> living;
  std::vector<NodeId> silent;
  for (const NodeId replica : tablet.replicas) {
    const auto state = view.find(replica);
    (state != view.end() && state->second.alive ? living : silent).push_back(replica);
  }
  const size_t quorum = catalog::AckQuorum(*catalog.TableOf(tablet), tablet);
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
    const catalog::Table& table = *catalog.TableOf(*tablet);
    const size_t needed =
        table.everywhere ? 1 : std::min<size_t>(table.replicas, tablet->replicas.size());
    if (const size_t left = placer.CountThatMayHold(table); left < needed) {
      return Error(sqlstate::kNotInPrerequisiteState,
                   "table \"{}\" has {} replicas, and only {} nodes would be left to hold them",
                   table.name, needed, left)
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
