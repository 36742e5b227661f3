#pragma once

#include <cstdint>
#include <set>
#include <vector>

#include "catalog/catalog.h"
#include "catalog/edit.pb.h"

// Which nodes hold which tablets. Pure functions of the catalog and of who seems to be alive.
namespace colonnade::node {

uint32_t CountTablets(const catalog::Catalog& catalog, const catalog::pb::CreateTable& create);

// Gives a new table the ids from `first_id`, one for itself and one for each tablet, and stripes
// the tablets over the members.
void PlaceTable(const catalog::Catalog& catalog, const std::set<NodeId>& alive, uint64_t first_id,
                catalog::pb::CreateTable& create);

// The replicas that the tablet should have: those of its own that are still members, and more up to
// the table's number.
std::vector<NodeId> WantedReplicas(const catalog::Catalog& catalog, const std::set<NodeId>& alive,
                                   const catalog::Tablet& tablet);

}  // namespace colonnade::node
