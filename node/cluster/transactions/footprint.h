#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "base/error.h"
#include "catalog/catalog.h"
#include "node/cluster/transactions/row_changes.h"

namespace colonnade::catalog::pb {
class Guard;
}

namespace colonnade::node {

// What a transaction did with one table that could conflict with another transaction. It lists
// hashes while they fit in a guard, and then only says that there were many.
struct Footprint {
  // Rows that `snapshot` lacks are the transaction's own, and nobody else's concern.
  void NoteWrite(const catalog::Catalog& snapshot, const catalog::Table& table,
                 const RowChanges& changes);
  void NoteLock(const catalog::Catalog& snapshot, const Batch& addresses);
  void NoteRead(uint64_t hash);
  void Absorb(const Footprint& other);

  size_t size() const { return keys.size() + rows.size() + read.size(); }
  bool writes() const { return wrote_unlisted || !keys.empty() || !rows.empty(); }
  bool needs_guard() const { return writes() || read_all || !read.empty(); }
  catalog::pb::Guard ToGuard(ObjectId table, Version validated_through) const;

  std::vector<uint64_t> keys;  // Of rows added.
  std::vector<uint64_t> rows;  // Removed or locked.
  std::vector<uint64_t> read;  // Keys and rows.
  bool wrote_unlisted = false;
  bool read_all = false;
  bool locked = false;  // Some of `rows` have no marks.
};

using Footprints = std::map<ObjectId, Footprint>;

// What a transaction competes for, so that its next attempt can wait for its turn.
struct Contention {
  static Contention Of(const Footprints& footprints);

  std::vector<uint64_t> names;      // Sorted: a few keys, or else whole tables.
  std::map<ObjectId, bool> tables;  // And whether even an append to it is a conflict.
  bool is_by_key = true;            // No name is a table's.
  bool is_large = false;
};

// The kSerializationFailure of a transaction that another got ahead of.
Error Conflict();

}  // namespace colonnade::node
