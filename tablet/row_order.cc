#include "tablet/row_order.h"

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "base/vector/key_encoding.h"
#include "tablet/encoding/bytes.h"
#include "tablet/routing.h"

namespace colonnade::tablet {
namespace {

struct SortEntry {
  static constexpr size_t kPrefixBytes = 16;

  uint64_t high = 0;  // The first bytes of the key, which settle most comparisons.
  uint64_t low = 0;
  uint32_t row = 0;
};

}  // namespace

Batch SortRows(const catalog::Table& table, Batch batch) {
  if (table.sort_key.empty() || batch.rows < 2) return batch;
  const Vector key_vector =
      EncodeKeys(PickColumns(table, table.sort_key, batch).columns, {}, batch.rows);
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
