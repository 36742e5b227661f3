#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "base/ids.h"
#include "base/result.h"
#include "base/types/value.h"
#include "base/vector/batch.h"
#include "tablet/table_snapshot.h"

// Finding rows by key. Any comparable columns will do, and those of a catalog::Key, in its order,
// have an index. A key with a NULL equals no other. All of these may read the disk.
namespace colonnade::tablet {

// Here a NULL equals a NULL.
bool AreEqualKeys(const Batch& a, size_t a_row, const Batch& b, size_t b_row);

struct KeyMatches {
  std::vector<uint32_t> keys;  // For each row found, the position of its key. They do not fall.
  Batch rows;
};

// The rows whose `key` equals a row of `keys`, with the given columns, which may be hidden or none.
Result<KeyMatches> FindKeys(const TableSnapshot& snapshot, std::span<const ColumnId> key,
                            const Batch& keys, std::span<const ColumnId> columns);

// A key that two rows share, of which one at least was written after the version. It takes bounded
// memory and about one pass over the new rows, so it suits a load that is staged in an overlay.
Result<std::optional<std::vector<Value>>> FindDuplicateKey(const TableSnapshot& snapshot,
                                                           std::span<const ColumnId> key,
                                                           Version written_after = 0);

// A key that a row of each has. The smaller is scanned, and looked up in the larger.
Result<std::optional<std::vector<Value>>> FindCommonKey(const TableSnapshot& first,
                                                        const TableSnapshot& second,
                                                        std::span<const ColumnId> key);

}  // namespace colonnade::tablet
