#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "base/persistent_map.h"
#include "base/vector/batch.h"
#include "catalog/table.h"

namespace colonnade::node {

// Where a row is stored.
struct RowAddress {
  friend auto operator<=>(const RowAddress&, const RowAddress&) = default;
  // `addresses` begins with kTabletColumn and kRowIdColumn.
  static RowAddress At(const Batch& addresses, size_t row);
  uint64_t Hash() const;

  TabletId tablet{};
  uint64_t id = 0;
};

// Some of a batch's columns.
Batch ColumnsOf(const Batch& batch, size_t first, size_t count = SIZE_MAX);

// Inserts, deletes or updates in one table. An update has as many rows in both, which pair up.
struct RowChanges {
  bool is_update() const { return added.rows > 0 && removed.rows > 0; }
  // With what it costs to keep a few rows in vectors of their own.
  size_t EstimateBytes() const;
  // Of each of the table's keys, in each added row.
  std::vector<uint64_t> HashKeys(const catalog::Table& table) const;

  Batch added;    // Whole rows.
  Batch removed;  // Addresses.
};

// A transaction's latest few changes to one table, which it has not yet made into parts. So a run
// of small statements shares parts and syncs. A copy costs a few pointers.
struct HeldRows {
  void Add(const catalog::Table& table, RowChanges changes);

  PersistentMap<size_t, std::shared_ptr<const RowChanges>> changes;  // In order.
  PersistentMap<uint64_t, bool> hashes;  // Of the keys added and the addresses removed.
  size_t bytes = 0;
  // Nobody has looked for its keys in the table, which is left to a shared commit.
  bool has_unchecked_keys = false;
};

}  // namespace colonnade::node
