#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "base/result.h"
#include "base/runtime/disk.h"
#include "wal/format.h"

namespace colonnade::wal {

struct Segment {
  uint64_t number = 0;
  std::shared_ptr<MappedFile> file;  // Shared with the pool jobs that work on it.
  uint64_t end = kSegmentHeaderBytes;
  uint64_t synced_end = 0;
  size_t records = 0;
  Index last_index = 0;  // No record in it is later.
};

// Bytes of a segment to sync or erase.
struct Extent {
  std::shared_ptr<MappedFile> file;
  uint64_t begin = 0;
  uint64_t end = 0;
};

// The records that a truncation removes from the disk.
struct Cut {
  Index void_from = 0;  // Zero for no cut.
  std::vector<Extent> erase;
  std::vector<uint64_t> remove;  // Segments.
};

// The blocking steps on a log's directory. One thread at a time may use those that take a Head.
class LogFiles {
 public:
  LogFiles(Disk& disk, std::string directory) : disk_(disk), directory_(std::move(directory)) {}

  std::string PathOf(std::string_view name) const;

  // Maps the head file, which is made anew unless `reuse`.
  Status OpenHead(bool reuse);
  void Store(Head& head) { StoreHead(*head_file_, head); }  // Does not block.
  Status StoreAndSync(Head& head);
  // Atomic: the head declares the records void before any of them is touched.
  Status Perform(const Cut& cut, Head& head);

  Result<Segment> CreateSegment(uint64_t number, uint64_t bytes);
  // It is no error if the segment is gone.
  Status RemoveSegment(uint64_t number);

 private:
  Disk& disk_;
  std::string directory_;
  std::unique_ptr<MappedFile> head_file_;
};

}  // namespace colonnade::wal
