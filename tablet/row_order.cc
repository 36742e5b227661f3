#include "tablet/row_order.h"

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <utility>

#include "base/vector/hash.h"
#include "base/vector/key_encoding.h"
#include "tablet/encoding/bytes.h"

namespace colonnade::tablet {
namespace {

std::vector<Vector> ColumnsOf(const catalog::Table& table, const std::vector<ColumnId>& key,
                              const Batch& batch) {
  std::vector<Vector> columns;
  for (const ColumnId id : key) columns.push_back(batch.columns[table.FindColumn(id).value()]);
  return columns;
}

// Rows are stored by this, so it must never change.
uint32_t SlotOf(uint64_t hash) { return static_cast<UInt128>(hash) * catalog::kSlotCount >> 64; }

struct SortEntry {
  static constexpr size_t kPrefixBytes = 16;

  uint64_t high = 0;  // The first bytes of the key, which settle most comparisons.
  uint64_t low = 0;
  uint32_t row = 0;
};

}  // namespace

std::vector<TabletRows> RouteRows(const catalog::Table& table, const Batch& batch) {
  const std::vector<catalog::TabletRange>& ranges = table.partitions.front().tablets;
  std::vector<uint64_t> hashes(batch.rows);
  HashColumns(ColumnsOf(table, table.distribution_key, batch), batch.rows, hashes.data());
  std::vector<TabletRows> routed;
  std::vector<uint16_t> place_of(ranges.size());  // One more than the position in `routed`.
  for (size_t row = 0; row < batch.rows; ++row) {
    const uint32_t slot = SlotOf(hashes[row]);
    size_t tablet = slot * ranges.size() / catalog::kSlotCount;  // Right, if the ranges are even.
    while (ranges[tablet].first_slot > slot) --tablet;
    while (tablet + 1 < ranges.size() && ranges[tablet + 1].first_slot <= slot) ++tablet;
    if (place_of[tablet] == 0) {
      routed.push_back({.tablet = tablet});
      place_of[tablet] = routed.size();
    }
    routed[place_of[tablet] - 1].rows.push_back(row);
  }
  std::ranges::sort(routed, {}, &TabletRows::tablet);
  return routed;
}

Batch SortRows(const catalog::Table& table, Batch batch) {
  if (table.sort_key.empty() || batch.rows < 2) return batch;
  const Vector key_vector = EncodeKeys(ColumnsOf(table, table.sort_key, batch), {}, batch.rows);
  const StringRef* keys = key_vector.values<StringRef>();
  std::vector<SortEntry> entries(batch.rows);
  bool has_long_keys = false;
  for (uint32_t row = 0; row < batch.rows; ++row) {
    char prefix[SortEntry::kPrefixBytes] = {};
    keys[row].view().copy(prefix, sizeof prefix);
    has_long_keys |= keys[row].size() > sizeof prefix;
    entries[row] = {__builtin_bswap64(LoadUnaligned<uint64_t>(prefix)),
                    __builtin_bswap64(LoadUnaligned<uint64_t>(prefix + 8)), row};
  }
  const auto less = [=](const SortEntry& a, const SortEntry& b) {
    if (a.high != b.high) return a.high < b.high;
    if (a.low != b.low) return a.low < b.low;
    const int order = has_long_keys ? keys[a.row].view().compare(keys[b.row].view()) : 0;
    return order != 0 ? order < 0 : a.row < b.row;
  };
  if (std::ranges::is_sorted(entries, less)) return batch;
  std::ranges::sort(entries, less);
  std::vector<uint32_t> rows(batch.rows);
  std::ranges::transform(entries, rows.begin(), &SortEntry::row);
  return batch.Gather(rows);
}

}  // namespace colonnade::tablet
