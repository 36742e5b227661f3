#pragma once

#include "base/log.h"

namespace colonnade::node {

// Sends the log to standard error through a thread of its own. If that stalls, lines are dropped
// and counted, and nothing else waits.
void StartStderrLog(LogLevel least_level);

// Waits for the queued lines to be written, but not for long.
void FlushStderrLog();

}  // namespace colonnade::node
