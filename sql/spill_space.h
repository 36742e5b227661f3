#pragma once

#include <atomic>
#include <cstdint>
#include <limits>
#include <memory>

#include "base/result.h"
#include "base/runtime/disk.h"

namespace colonnade::sql {

// The part of a node's disk that its queries and uploads may fill. Safe from any thread.
class SpillSpace {
 public:
  // Blocks while it removes what an earlier run left.
  explicit SpillSpace(Disk& disk);

  // The file has no name, so its space comes back when it is closed, however the process ends.
  Result<std::unique_ptr<File>> NewFile();
  // kDiskFull if writing this much more would pass the limit, or leave too little for the tables.
  Status Take(uint64_t bytes);
  void GiveBack(uint64_t bytes) { used_ -= bytes; }

  uint64_t used() const { return used_; }
  void set_limit(uint64_t bytes) { limit_ = bytes; }

 private:
  Disk& disk_;
  std::atomic<bool> has_directory_ = false;
  std::atomic<uint64_t> files_made_ = 0;
  std::atomic<uint64_t> used_ = 0;
  std::atomic<uint64_t> limit_ = std::numeric_limits<uint64_t>::max();
};

}  // namespace colonnade::sql
