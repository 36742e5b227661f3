#pragma once

#include <cstddef>
#include <vector>

#include "catalog/catalog.h"
#include "tablet/repair/placer.h"

namespace colonnade::tablet {

struct Move {
  const catalog::Tablet* tablet = nullptr;
  std::vector<NodeId> replicas;
  catalog::MoveReason reason = catalog::MoveReason::kNone;
};

// Moves, from fuller nodes to emptier ones, that each narrow the difference, so that they come to
// an end. None leaves a tablet in fewer zones. Tablets with data are evened out by their bytes, and
// the nearly empty ones by their number.
std::vector<Move> PlanBalance(const catalog::Catalog& catalog, Placer& placer, size_t most_moves);

}  // namespace colonnade::tablet
