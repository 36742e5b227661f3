#pragma once

#include <cstdint>

#include "base/log.h"

namespace colonnade::node {

enum class LogFormat : uint8_t { kText, kJson };

// Sends the log to standard error through a thread of its own. If that stalls, lines are dropped
// and counted, and nothing else waits.
void StartStderrLog(LogLevel least_level, LogFormat format);

// Waits for the queued lines to be written, but not for long.
void FlushStderrLog();

}  // namespace colonnade::node
