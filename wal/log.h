#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/async/task.h"
#include "base/result.h"
#include "base/runtime/disk.h"
#include "base/runtime/executor.h"

namespace colonnade::wal {

// Records are numbered consecutively, from 1 in a new log.
using Index = uint64_t;

inline constexpr size_t kMaxRecordBytes = size_t{64} << 20;

struct Options {
  std::string directory;  // Made if absent, and holds nothing else.
  // Each segment is twice the one before, within these bounds, or as large as one record needs.
  size_t min_segment_bytes = size_t{128} << 10;
  size_t max_segment_bytes = size_t{8} << 20;
  size_t max_segment_records = 100'000;
};

// What Open found. A synced record that is damaged or gone leaves a gap: intact records after it
// stay, and no synced index is used again.
struct Recovery {
  bool created = false;       // There was no log.
  bool torn_tail = false;     // Bytes that were never known to be synced have been erased.
  uint64_t lost_records = 0;  // Synced records that are not in the log: see Log::lost_through.
};

struct Record {
  Index index = 0;
  std::string_view bytes;
};

// A log of checksummed records in mapped segment files (docs/log-format.md). Changes take effect at
// once for readers and become durable, in the order made, by Sync. Event loop only, and nothing
// but Open blocks. Destroy it only after Close, or after the pools have stopped.
//
// A failed sync poisons the log: Append and Sync return that error from then on, and the next Open
// discards every record that had not been synced before.
class Log {
 public:
  // Recovers, blocking, on any thread. Every record of the opened log is durable. A newer format is
  // kFeatureNotSupported, with no file changed.
  static Result<std::unique_ptr<Log>> Open(Executor& executor, Disk& disk, Options options);
  virtual ~Log() = default;

  virtual const Recovery& recovery() const = 0;
  // Zero, or the highest index known to have been synced when damage was found. It is remembered
  // across restarts, until ForgetLoss and then a Sync.
  virtual Index lost_through() const = 0;
  virtual void ForgetLoss() = 0;

  // The log holds [first_index, last_index], and is empty if last_index is first_index - 1.
  virtual Index first_index() const = 0;
  virtual Index last_index() const = 0;
  // The records up to here are durable.
  virtual Index synced_index() const = 0;

  // Copies the parts, joined, as record last_index + 1. If no segment is ready it waits in memory.
  // An error appends nothing: kLimitExceeded, the poison, or why no segment could be made (such as
  // kDiskFull), which passes once one can.
  virtual Result<Index> Append(std::initializer_list<std::string_view> parts) = 0;
  Result<Index> Append(std::string_view bytes) { return Append({bytes}); }

  // Waits until all earlier changes are durable; concurrent callers share one sync. If the log is
  // not poisoned, an error (such as kDiskFull) means that records still wait in memory for a
  // segment: they stay in the log, and a later Sync tries again.
  virtual Task<Status> Sync() = 0;
  virtual bool poisoned() const = 0;

  // The bytes are valid until the caller changes the log or suspends. kDataCorrupted for a gap or
  // a bad checksum. The index must be in the log.
  virtual Result<std::string_view> Read(Index index) const = 0;

  // Drops the records after `index`, which is at least first_index - 1. Once a later Sync has
  // succeeded they never return, and they never return behind a record appended after this call.
  virtual void TruncateAfter(Index index) = 0;
  // Drops the records before `index`, which is at most last_index + 1, and deletes their segments
  // in the background. Some of them may be back after a restart.
  virtual void TruncateBefore(Index index) = 0;
  // Drops every record; the next one appended is `next_index`. Atomic, and durable like the rest.
  virtual void Reset(Index next_index) = 0;

  // Poisons the log, without syncing it, and waits for its background work. Then it may be
  // destroyed and opened again, which is how a running node gets past a failed sync. Call it once.
  virtual Task<> Close() = 0;
};

// Reads the records of [first, last] that the log still holds, in order, passing over any that are
// damaged:  for (Cursor cursor(log); const auto record = cursor.Next();) Replay(*record);
class Cursor {
 public:
  explicit Cursor(const Log& log, Index first = 0, Index last = UINT64_MAX)
      : log_(log), next_(first), last_(last) {}

  // Empty at the end. The bytes live as long as those of Log::Read.
  std::optional<Record> Next();

 private:
  const Log& log_;
  Index next_;
  Index last_;
};

}  // namespace colonnade::wal
