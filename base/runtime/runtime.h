#pragma once

#include "base/random.h"
#include "base/runtime/clock.h"
#include "base/runtime/disk.h"
#include "base/runtime/executor.h"
#include "base/runtime/network.h"

namespace colonnade {

// The seams: a node's only way to the outside world. The program passes real ones and the
// simulator its own. All of them outlive the node.
struct Runtime {
  Clock& clock;
  Executor& executor;
  Disk& disk;
  Network& network;
  Random& random;  // Event loop only.
};

}  // namespace colonnade
