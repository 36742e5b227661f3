#pragma once

#include <cstddef>
#include <vector>

#include "catalog/catalog.h"
#include "tablet/repair/placer.h"

namespace colonnade::tablet {

// A tablet whose replicas should change. A replica that merely lacks parts is not one of these: it
// fetches them by itself.
struct Finding {
  const catalog::Tablet* tablet = nullptr;
  catalog::MoveReason reason = catalog::MoveReason::kNone;
  NodeId leaving{};  // Zero if the tablet just has too few.
  size_t whole_copies = 0;
  const catalog::Tablet* follows = nullptr;  // It should have this one's replicas.
};

struct Checkup {
  std::vector<Finding> findings;                  // The most urgent first.
  std::vector<const catalog::Tablet*> caught_up;  // Their moves can be finished.
  size_t moving = 0;
  size_t degraded = 0;          // With fewer living, whole copies than they should have.
  std::vector<bool> holds_any;  // By the nodes' places.
};

// Compares the catalog with what the nodes report.
Checkup CheckTablets(const catalog::Catalog& catalog, Placer& placer);

}  // namespace colonnade::tablet
