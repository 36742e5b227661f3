#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "base/ids.h"
#include "base/result.h"
#include "base/vector/batch.h"
#include "catalog/table.h"
#include "tablet/table_snapshot.h"

namespace colonnade::tablet {

// In the order in which they come within a version. A ChangeReader gives only those of rows.
enum class ChangeKind : uint8_t { kAlter, kTruncate, kDelete, kUpdate, kInsert, kCommit };

struct Change {
  Version version = 0;
  ChangeKind kind = ChangeKind::kInsert;
};

// The batches have the table's columns.
struct ChangeBatch {
  std::vector<Change> changes;
  Batch old_rows;  // One for each delete and update, in order.
  Batch new_rows;  // One for each update and insert.
};

// Reads changes in the order of their versions, in bounded memory. Used by one thread at a time.
class ChangeReader {
 public:
  // The net effect of each commit in (after, until]. The parts are as for ChangesAfter.
  // It orders at most `window` changes at a time.
  static std::unique_ptr<ChangeReader> OfCommits(std::shared_ptr<const catalog::Table> table,
                                                 std::vector<OpenPart> parts, Version after,
                                                 Version until, size_t window = 64 * 1024);
  // Every row of the snapshot, as this insert or delete.
  static std::unique_ptr<ChangeReader> OfRows(TableSnapshot snapshot, Change each);
  virtual ~ChangeReader() = default;

  // At least one change, or nothing at the end. It may read the disk.
  virtual Result<std::optional<ChangeBatch>> Next() = 0;
};

}  // namespace colonnade::tablet
