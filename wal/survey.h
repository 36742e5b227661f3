#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "wal/format.h"
#include "wal/log.h"

namespace colonnade::wal {

// Reads a log's files and decides what they amount to, changing nothing. Recovery acts on the
// verdict, and `node inspect` prints it.
class Survey {
 public:
  struct Found {
    Index index = 0;
    Place place;
    uint64_t end = 0;  // The offset after it.
  };
  struct Verdict {
    Index first_index = 1;
    Index last_index = 0;
    Index synced_index = 0;  // The highest known to have been synced.
    uint64_t lost_records = 0;
    std::vector<Found> records;  // To keep, in order. Some may precede first_index.
    bool must_erase = false;     // Something follows the last of them.
  };

  // `head` is empty if the file is missing or damaged.
  explicit Survey(std::optional<Head> head) : head_(head) {}

  // Takes each segment from the head's first on, in order. False if it was never finished: it has
  // neither a header nor a record.
  Result<bool> AddSegment(uint64_t number, std::string_view file);

  Verdict Decide() &&;

 private:
  void Note(const Frame& frame, Place place);

  const std::optional<Head> head_;
  std::vector<Found> intact_;
  Index claimed_synced_ = 0;
  bool debris_at_end_ = false;  // Bytes that are not zero follow the last intact record.
};

}  // namespace colonnade::wal
