#include "node/cluster/transactions/row_changes.h"

#include <algorithm>
#include <utility>

#include "tablet/keys/key_hash.h"
#include "tablet/routing.h"

namespace colonnade::node {

RowAddress RowAddress::At(const Batch& addresses, size_t row) {
  const auto number = [&](size_t column) {
    return static_cast<uint64_t>(addresses.columns[column].view<int64_t>()[row]);
  };
  return {TabletId{number(0)}, number(1)};
}

uint64_t RowAddress::Hash() const { return tablet::HashRowAddress(tablet, id); }

Batch ColumnsOf(const Batch& batch, size_t first, size_t count) {
  const auto columns = std::span(batch.columns).subspan(first);
  return {{columns.begin(), columns.begin() + std::min(count, columns.size())}, batch.rows};
}

size_t RowChanges::EstimateBytes() const {
  constexpr size_t kVectorBytes = 256;
  return added.EstimateBytes() + removed.EstimateBytes() +
         kVectorBytes * (added.columns.size() + removed.columns.size());
}

std::vector<uint64_t> RowChanges::HashKeys(const catalog::Table& table) const {
  std::vector<uint64_t> hashes;
  if (added.rows == 0) return hashes;
  for (const catalog::Key& key : table.keys) {
    const std::vector<uint64_t> more =
        tablet::HashKeys(key.columns, tablet::PickColumns(table, key.columns, added));
    hashes.insert(hashes.end(), more.begin(), more.end());
  }
  return hashes;
}

void HeldRows::Add(const catalog::Table& table, RowChanges more) {
  for (const uint64_t hash : more.HashKeys(table)) hashes.Set(hash, true);
  for (size_t row = 0; row < more.removed.rows; ++row)
    hashes.Set(RowAddress::At(more.removed, row).Hash(), true);
  bytes += more.EstimateBytes();
  changes.Set(changes.size(), std::make_shared<const RowChanges>(std::move(more)));
}

}  // namespace colonnade::node
