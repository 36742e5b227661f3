#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "base/result.h"
#include "base/runtime/disk.h"
#include "wal/format.h"
#include "wal/log.h"
#include "wal/log_files.h"

namespace colonnade::wal {

// Lost records with an intact one behind them, whose damaged bytes stay on the disk.
struct Gap {
  Index last = 0;
  Place begin;  // The end of the intact record before them, if there is one.
};

// A log that is durable just as described here, with only zeros after its last record.
struct Recovered {
  LogFiles files;
  Head head;
  Recovery report;
  std::deque<Segment> segments;  // Those that hold records.
  std::optional<Segment> spare;
  uint64_t next_segment = 1;
  std::deque<Place> places;  // Of head.first_index to head.synced_index.
  std::vector<Gap> gaps;
};

Result<Recovered> Recover(Disk& disk, const Options& options);

}  // namespace colonnade::wal
