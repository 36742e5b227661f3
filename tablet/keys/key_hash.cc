#include "tablet/keys/key_hash.h"

#include <algorithm>

#include "base/vector/hash.h"

namespace colonnade::tablet {

bool HasNull(const Batch& keys, size_t row) {
  return std::ranges::any_of(keys.columns,
                             [&](const Vector& column) { return column.IsNull(row); });
}

std::vector<uint64_t> HashKeys(std::span<const ColumnId> key, const Batch& keys) {
  uint64_t salt = 0;
  for (const ColumnId column : key) salt = HashInteger(salt + Raw(column) + 1);
  std::vector<uint64_t> hashes(keys.rows);
  HashColumns(keys.columns, keys.rows, hashes.data());
  size_t kept = 0;
  for (size_t row = 0; row < keys.rows; ++row) {
    if (!HasNull(keys, row)) hashes[kept++] = CombineHashes(salt, hashes[row]);
  }
  hashes.resize(kept);
  return hashes;
}

uint64_t HashRowAddress(TabletId tablet, uint64_t row_id) {
  return CombineHashes(HashInteger(~Raw(tablet)), HashInteger(row_id));
}

}  // namespace colonnade::tablet
