#pragma once

#include <cstdint>
#include <deque>
#include <string_view>
#include <vector>

#include "tablet/store/journal.h"

namespace colonnade::tablet {

// A node's journals: the directory "journal", and any "journal.N" and "journal.old.N" that its disk
// lists, which is how other devices appear. All are replayed. New batches are spread over the
// "journal.N" if there are any, and go on to the next if one fails.
class JournalSet {
 public:
  struct Place {
    size_t journal = 0;
    wal::Index index = 0;  // Zero for no record.
  };
  using Replay = Callback<void(Place, TabletId, catalog::PartId, Buffer bytes)>;

  // Blocks. Each replayed record is kept until it is released.
  Status Open(Runtime runtime, const Replay& replay);

  // Ends once the record is durable.
  Task<Result<Place>> Write(TabletId tablet, catalog::PartId part, std::string_view bytes);
  void Release(Place place) { journals_[place.journal].Release(place.index); }
  void Trim();

 private:
  std::deque<Journal> journals_;
  std::vector<size_t> writable_;
};

}  // namespace colonnade::tablet
