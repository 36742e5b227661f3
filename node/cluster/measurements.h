#pragma once

#include "base/async/task.h"
#include "base/metrics.h"
#include "node/cluster/services.h"

namespace colonnade::node {

// Adds how this node stands now. It asks no other node, so it answers when they do not.
Task<> Measure(Services& services, metrics::Page& page);

}  // namespace colonnade::node
