#pragma once

#include <cstdint>
#include <memory>
#include <set>
#include <string>
#include <string_view>

#include "base/async/task.h"
#include "base/buffer.h"
#include "base/callback.h"
#include "base/result.h"
#include "base/runtime/runtime.h"
#include "catalog/manifest.h"
#include "wal/log.h"

namespace colonnade::tablet {

// Makes small batches durable: one log that all of a node's tablets share, so that they share its
// syncs too. A damaged record is passed over, and fetched again like any missing part.
class Journal {
 public:
  using Replay = Callback<void(wal::Index, TabletId, catalog::PartId, Buffer bytes)>;

  // Blocks. Each replayed record is kept until it is released.
  static Result<Journal> Open(Runtime runtime, std::string directory, const Replay& replay);

  // Ends once the record is durable. After a failed sync, the log is recovered as at a start.
  Task<Result<wal::Index>> Write(TabletId tablet, catalog::PartId part, std::string_view bytes);
  void Release(wal::Index index) { kept_.erase(index); }
  // Gives back the space before the oldest record that is kept.
  void Trim();

 private:
  Journal(Runtime runtime, std::string directory)
      : executor_(runtime.executor), disk_(runtime.disk), directory_(std::move(directory)) {}
  Result<std::unique_ptr<wal::Log>> OpenLog() const;
  Task<Status> Reopen();

  Executor& executor_;
  Disk& disk_;
  std::string directory_;
  std::unique_ptr<wal::Log> log_;  // Null from a failed sync until it has been opened again.
  size_t users_ = 0;               // Tasks that are syncing the log or reopening it.
  std::set<wal::Index> kept_;
};

}  // namespace colonnade::tablet
