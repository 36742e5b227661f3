#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/ids.h"
#include "base/vector/batch.h"

// Hashes by which transactions tell that they wrote the same key or row.
namespace colonnade::tablet {

// A key with a NULL equals no other.
bool HasNull(const Batch& keys, size_t row);

// `keys` has the columns of `key`. There is a hash for each row that has no NULL, and equal values
// of different keys of a table get different ones.
std::vector<uint64_t> HashKeys(std::span<const ColumnId> key, const Batch& keys);

uint64_t HashRowAddress(TabletId tablet, uint64_t row_id);

}  // namespace colonnade::tablet
