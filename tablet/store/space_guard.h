#pragma once

#include <cstdint>

#include "base/async/task.h"
#include "base/result.h"
#include "base/runtime/runtime.h"

namespace colonnade::tablet {

// Keeps table data from taking the last of the disk, so that the catalog's log can still commit
// the DROP that frees space. Event loop only.
class SpaceGuard {
 public:
  explicit SpaceGuard(Runtime runtime);

  // kDiskFull if writing this much would eat into the reserve.
  Status Take(uint64_t bytes);
  uint64_t free_bytes() const { return free_bytes_; }
  // How a write of table data went.
  void NoteWrite(const Status& written);
  // What table data may yet take. None, for a while, on a disk whose writes keep failing.
  uint64_t usable_bytes() const;

 private:
  Task<> Watch();
  void Note(const Result<uint64_t>& free_bytes);

  Runtime runtime_;
  uint64_t free_bytes_ = UINT64_MAX / 2;
  uint64_t reserve_ = 0;
  // The first and the latest of the writes that have failed since one last succeeded.
  Instant failing_since_ = kNever;
  Instant failed_at_{};
  TaskScope tasks_;
};

}  // namespace colonnade::tablet
