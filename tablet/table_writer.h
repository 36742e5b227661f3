#pragma once

#include <cstdint>
#include <memory>

#include "base/buffer.h"
#include "base/callback.h"
#include "base/ids.h"
#include "base/result.h"
#include "base/vector/batch.h"
#include "catalog/manifest.h"
#include "catalog/table.h"

namespace colonnade::tablet {

// A row's values together may not be larger, so that a part always fits in one message.
inline constexpr size_t kMaxRowBytes = size_t{32} << 20;
inline constexpr size_t kMaxPartBytes = size_t{48} << 20;

struct NewPart {
  TabletId tablet{};
  catalog::PartKind kind = catalog::PartKind::kBatch;
  uint64_t rows = 0;
  Buffer bytes;
  uint32_t checksum = 0;  // CRC-32C of the bytes.
};

// Turns rows into the parts of a table's tablets, in bounded memory. Safe from any thread.
class TableWriter {
 public:
  // Called inside Append and Finish, perhaps on several threads at once, with no lock held.
  using PartHandler = Callback<void(NewPart)>;

  // Rows of a table without a distribution key go to tablet `first_tablet` modulo the number of
  // tablets, and to the next one after each segment.
  TableWriter(std::shared_ptr<const catalog::Table> table, uint64_t first_tablet,
              PartHandler on_part);
  ~TableWriter();

  // `rows` has every column of the table, in order. Rows that are pending together are stored by
  // rising `order`, and in the order of their calls where that is equal. It encodes on the calling
  // thread. A row above kMaxRowBytes gives kLimitExceeded.
  Status Append(Batch rows, uint64_t order = 0);
  // Hands over the rest, after the last Append has returned: a small remainder as a batch.
  void Finish();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace colonnade::tablet
