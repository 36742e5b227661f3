#pragma once

#include <deque>
#include <optional>

#include "base/result.h"
#include "base/runtime/disk.h"
#include "wal/format.h"
#include "wal/log.h"
#include "wal/log_files.h"

namespace colonnade::wal {

// A log that is durable just as described here, with only zeros after its last record.
struct Recovered {
  LogFiles files;
  Head head;
  Recovery report;
  std::deque<Segment> segments;  // Those that hold records.
  std::optional<Segment> spare;
  uint64_t next_segment = 1;
  std::deque<Place> places;  // Of head.first_index to head.synced_index.
};

Result<Recovered> Recover(Disk& disk, const Options& options);

}  // namespace colonnade::wal
