#pragma once

#include <cstdint>
#include <optional>

#include "base/result.h"
#include "catalog/catalog.h"
#include "catalog/edit.pb.h"
#include "tablet/repair/cluster_view.h"

// The choices of nodes that a coordinator makes itself, without waiting for the leader's plan.
namespace colonnade::tablet {

uint32_t CountTablets(const catalog::Catalog& catalog, const catalog::pb::CreateTable& create);

// Gives a new table the ids from `first_id`, one for itself and one for each tablet, and stripes
// the tablets over the members.
Status PlaceTable(const catalog::Catalog& catalog, const ClusterView& view, uint64_t first_id,
                  catalog::pb::CreateTable& create);

// An ensemble change: if too few of the tablet's replicas are alive to take a write, and enough
// other nodes are, the change that puts those in their place.
std::optional<catalog::pb::Change> RestoreQuorum(const catalog::Catalog& catalog,
                                                 const ClusterView& view,
                                                 const catalog::Tablet& tablet);

// Fails, saying why, if the node's replicas would have nowhere to go.
Status CheckCanDrain(catalog::Catalog catalog, const ClusterView& view, NodeId node);

catalog::pb::Change MoveChange(const catalog::Tablet& tablet, const std::vector<NodeId>& replicas,
                               catalog::MoveReason reason);

}  // namespace colonnade::tablet
