#include "node/cluster/transactions/footprint.h"

#include <algorithm>

#include "base/vector/hash.h"
#include "catalog/edit.pb.h"
#include "catalog/guards.h"

namespace colonnade::node {
namespace {

constexpr size_t kMostNames = 64;

void Append(std::vector<uint64_t>& to, const std::vector<uint64_t>& more) {
  to.insert(to.end(), more.begin(), more.end());
}

void AppendRows(std::vector<uint64_t>& to, const catalog::Catalog& snapshot,
                const Batch& addresses) {
  for (size_t row = 0; row < addresses.rows; ++row) {
    const RowAddress address = RowAddress::At(addresses, row);
    const catalog::Tablet* tablet = snapshot.FindTablet(address.tablet);
    if (tablet != nullptr && address.id < tablet->next_row_id) to.push_back(address.Hash());
  }
}

void KeepWithinLimit(Footprint& footprint) {
  if (footprint.size() > catalog::kMaxGuardHashes) {
    footprint.wrote_unlisted |= footprint.writes();
    footprint.read_all |= !footprint.read.empty();
  }
  if (footprint.wrote_unlisted) {
    footprint.keys = {};
    footprint.rows = {};
  }
  if (footprint.read_all) footprint.read = {};
}

}  // namespace

void Footprint::NoteWrite(const catalog::Catalog& snapshot, const catalog::Table& table,
                          const RowChanges& changes) {
  if (wrote_unlisted) return;
  Append(keys, changes.HashKeys(table));
  AppendRows(rows, snapshot, changes.removed);
  KeepWithinLimit(*this);
}

void Footprint::NoteLock(const catalog::Catalog& snapshot, const Batch& addresses) {
  locked = true;
  if (!wrote_unlisted) AppendRows(rows, snapshot, addresses);
  KeepWithinLimit(*this);
}

void Footprint::NoteRead(uint64_t hash) {
  if (!read_all) read.push_back(hash);
  KeepWithinLimit(*this);
}

void Footprint::Absorb(const Footprint& other) {
  Append(keys, other.keys);
  Append(rows, other.rows);
  Append(read, other.read);
  wrote_unlisted |= other.wrote_unlisted;
  read_all |= other.read_all;
  locked |= other.locked;
  KeepWithinLimit(*this);
}

catalog::pb::Guard Footprint::ToGuard(ObjectId table, Version validated_through) const {
  catalog::pb::Guard guard;
  guard.set_table(Raw(table));
  guard.set_validated_through(validated_through);
  guard.mutable_written()->Add(keys.begin(), keys.end());
  guard.mutable_written()->Add(rows.begin(), rows.end());
  guard.mutable_read()->Add(read.begin(), read.end());
  guard.set_wrote_unlisted(wrote_unlisted);
  guard.set_read_all(read_all);
  return guard;
}

Contention Contention::Of(const Footprints& footprints) {
  Contention contention;
  for (const auto& [table, footprint] : footprints) {
    if (!footprint.needs_guard()) continue;
    contention.tables[table] = footprint.read_all;
    contention.is_large |= footprint.wrote_unlisted;
    if (footprint.read_all || footprint.keys.empty() || footprint.keys.size() > kMostNames) {
      contention.is_by_key = false;
      contention.names.push_back(HashInteger(static_cast<int64_t>(Raw(table))));
    } else {
      for (const uint64_t key : footprint.keys)
        contention.names.push_back(CombineHashes(Raw(table), key));
    }
  }
  std::ranges::sort(contention.names);
  contention.names.erase(std::unique(contention.names.begin(), contention.names.end()),
                         contention.names.end());
  return contention;
}

Error Conflict() {
  return Error(sqlstate::kSerializationFailure,
               "could not serialize access due to concurrent update")
      .WithHint("nothing was written; run the transaction again");
}

}  // namespace colonnade::node
