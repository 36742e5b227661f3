#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "catalog/catalog.h"
#include "catalog/edit.pb.h"
#include "tablet/repair/cluster_view.h"

namespace colonnade::tablet {

struct Degradation {
  size_t tablets = 0;
  bool is_settled = false;  // The count is neither a passing state nor a guess.
};

// The events that raise an alert for each new trouble, and end the alert of each that has passed.
std::vector<catalog::pb::Change> PlanAlerts(const catalog::Catalog& catalog,
                                            const ClusterView& view, Degradation degradation);

// An event that is over as soon as it has happened.
catalog::pb::Change EventChange(std::string kind, std::string subject, std::string message);

}  // namespace colonnade::tablet
