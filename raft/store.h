#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/async/task.h"
#include "base/result.h"
#include "base/runtime/disk.h"
#include "base/runtime/executor.h"
#include "raft/core.h"
#include "raft/replay.h"
#include "raft/twin_file.h"
#include "wal/log.h"

namespace colonnade::raft {

// Raft's state in a directory: the file `ballot` and the records under `log/`. The static functions
// block; the rest are for the event loop.
class Store final : public Archive {
 public:
  struct Opened {
    std::unique_ptr<Store> store;
    Recovered state;
  };

  // A node whose ballot is gone may have voted, and must never again take part under its old id.
  static Result<bool> HasBallot(Disk& disk, const std::string& directory);
  static Status CreateBallot(Disk& disk, const std::string& directory, const Ballot& ballot = {});
  static wal::Options LogOptions(const std::string& directory);

  // Applies what is known to be committed after the snapshot. Entries lost to damage raise the
  // vote floor. No record is erased before the first write.
  static Result<Opened> Open(Executor& executor, Disk& disk, const std::string& directory,
                             const Snapshot& snapshot, const ApplyEntry& apply);

  // Makes the changes in order, taking each out of `write` as it goes, so that after an error it
  // holds what remains. They are durable after the next Sync.
  Task<Status> Stage(Write& write);
  Task<Status> Sync() { return records_->Sync(); }
  std::vector<Entry> Read(Index first, Index last, size_t max_bytes) override;

  // A sync has failed or a record is damaged, and only opening the store anew helps. Any other
  // error, such as a full disk, may pass.
  bool is_broken() const { return broken_ || records_->poisoned(); }
  // After this it may be destroyed while the pools run.
  Task<> Close() { return records_->Close(); }

 private:
  // What makes the records agree with the log that Open found. The first write does it.
  struct Cleanup {
    Index last;
    bool drop_all;
  };

  Store(Executor& executor, TwinFile ballot, std::unique_ptr<wal::Log> records, Cleanup cleanup)
      : executor_(executor),
        ballot_(std::move(ballot)),
        records_(std::move(records)),
        cleanup_(cleanup) {}

  Status AppendRecords(Write& write);

  Executor& executor_;
  TwinFile ballot_;
  std::unique_ptr<wal::Log> records_;
  std::optional<Cleanup> cleanup_;
  bool broken_ = false;
};

}  // namespace colonnade::raft
