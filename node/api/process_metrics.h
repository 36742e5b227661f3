#pragma once

#include "base/metrics.h"

namespace colonnade::node {

// What the kernel says of this process, under the names that Prometheus's own clients use.
void MeasureProcess(metrics::Page& page);

}  // namespace colonnade::node
