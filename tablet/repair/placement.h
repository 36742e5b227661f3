#pragma once

#include <cstdint>
#include <optional>

#include "base/result.h"
#include "catalog/catalog.h"
#include "catalog/edit.pb.h"
#include "tablet/repair/cluster_view.h"

// The choices of nodes that a coordinator makes itself, without waiting for the leader's plan.
namespace colonnade::tablet {

// How many ids a change from the binder needs, for a new object and for new tablets.
uint32_t CountNewIds(const catalog::Catalog& catalog, const catalog::pb::Change& change);

// Gives it that many ids from `first_id`, and stripes the new tablets over the members. Returns the
// id of the new object, or zero if it makes none.
Result<ObjectId> AssignIds(const catalog::Catalog& catalog, const ClusterView& view,
                           uint64_t first_id, catalog::pb::Change& change);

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
