// With the snapshot at index S:
//
//   the records                             the log is         lost
//   begin after S + 1                       the snapshot       all of them
//   end before S, or have another entry S   the snapshot       nothing that could be committed
//   are damaged before S                    what follows that  nothing
//   are damaged at S                        the snapshot       those after S, which may not fit
//   are damaged after S                     what precedes it   the rest
#include "raft/replay.h"

#include <algorithm>
#include <utility>

namespace colonnade::raft {
namespace {

// The entries that the snapshot covers are kept for followers that lag, as far back as they go.
std::optional<Log> ReadCovered(const wal::Log& records, const Snapshot& snapshot) {
  std::optional<Log> log;
  if (records.first_index() == 1) log.emplace(LogPosition{}, snapshot.configuration);
  for (Index index = records.first_index(); index <= snapshot.position.index; ++index) {
    const Result<Record> record = ReadRecord(records, index);
    if (!record.ok()) {
      log.reset();
    } else if (!log) {
      log.emplace(record->entry.position, snapshot.configuration);
    } else {
      log->Append({.position = record->entry.position});
      log->Evict(index, 0);
    }
  }
  return log;
}

}  // namespace

Result<Record> ReadRecord(const wal::Log& records, Index index) {
  return DecodeRecord(index, TRY(records.Read(index)));
}

Replayed Replay(const wal::Log& records, const Snapshot& snapshot, const ApplyEntry& apply) {
  const Index covered = snapshot.position.index;
  Replayed found{Log(snapshot.position, snapshot.configuration), {covered, snapshot.committed_by}};
  if (records.first_index() != covered + 1) {
    found.records_fit = false;
    if (records.first_index() > covered) found.lost_from = covered + 1;
    if (records.first_index() > covered || records.last_index() < covered) return found;
    std::optional<Log> log = ReadCovered(records, snapshot);
    if (!log && records.last_index() > covered) found.lost_from = covered + 1;
    if (!log || log->last() != snapshot.position) return found;
    found.log = *std::move(log);
    found.records_fit = true;
  }

  for (Index index = covered + 1; index <= records.last_index(); ++index) {
    Result<Record> record = ReadRecord(records, index);
    if (!record.ok() || record->entry.position.term < found.log.last().term) {
      found.lost_from = index;
      break;
    }
    found.log.Append(std::move(record->entry));
    const Index commit = std::min(record->commit.index, index);
    if (commit <= found.commit.index) continue;
    for (const Entry& entry : found.log.EntriesAfter(found.commit.index, commit)) apply(entry);
    found.log.Evict(commit, 0);
    found.commit = {commit, std::max(found.commit.term, record->commit.term)};
  }
  return found;
}

}  // namespace colonnade::raft
