#pragma once

#include <optional>

#include "base/callback.h"
#include "base/result.h"
#include "raft/codec.h"
#include "raft/log.h"
#include "raft/types.h"
#include "wal/log.h"

namespace colonnade::raft {

Result<Record> ReadRecord(const wal::Log& records, Index index);

using ApplyEntry = Callback<void(const Entry&)>;

// What a snapshot and the records on disk come to together.
struct Replayed {
  Log log;            // Its entries after `commit` are cached.
  CommitMark commit;  // At least the snapshot's.
  // Whether the records lead on from the snapshot. If not, the log is just the snapshot's position.
  bool records_fit = true;
  // The first entry that was durable once and cannot be had from them, if there is one.
  std::optional<Index> lost_from;
};

// Reads the records, and applies those after the snapshot that they show to be committed.
Replayed Replay(const wal::Log& records, const Snapshot& snapshot, const ApplyEntry& apply);

}  // namespace colonnade::raft
