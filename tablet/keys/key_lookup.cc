#include "tablet/keys/key_lookup.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

#include "base/vector/compare.h"
#include "tablet/keys/key_probe.h"
#include "tablet/routing.h"
#include "tablet/scan/part_columns.h"

namespace colonnade::tablet {
namespace {

// Gathers the matches from part after part.
class Search {
 public:
  Search(const catalog::Table& table, std::span<const ColumnId> columns)
      : columns_(ColumnsOf(table, columns)) {}

  // `origins` has the position among all the keys of each of the probe's, or is empty if the same.
  Status Visit(const OpenPart& part, const KeyProbe& probe, std::span<const uint32_t> origins) {
    const std::vector<uint32_t> candidates = TRY(probe.FindCandidates(part));
    if (candidates.empty()) return Ok();
    const Batch stored = TRY(ReadRows(part, probe.key(), candidates));
    const std::vector<uint64_t> hashes = IndexHashes(stored);
    std::vector<uint32_t> positions;
    for (size_t row = 0; row < stored.rows; ++row) {
      for (const HashedRow wanted : probe.WithHash(hashes[row])) {
        if (!AreEqualKeys(stored, row, probe.values(), wanted.row)) continue;
        positions.push_back(candidates[row]);
        keys_.push_back(origins.empty() ? wanted.row : origins[wanted.row]);
      }
    }
    if (!positions.empty()) pieces_.push_back(TRY(ReadRows(part, columns_, positions)));
    return Ok();
  }

  KeyMatches Finish() {
    if (pieces_.empty()) {
      KeyMatches none;
      for (const ScanColumn& column : columns_) {
        none.rows.columns.push_back(Vector::Allocate(column.type, 0));
      }
      return none;
    }
    std::vector<uint32_t> order(keys_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](uint32_t match) { return keys_[match]; });
    std::ranges::sort(keys_);
    return {std::move(keys_), Concatenate(pieces_).Gather(order)};
  }

 private:
  const std::vector<ScanColumn> columns_;
  std::vector<uint32_t> keys_;
  std::vector<Batch> pieces_;
};

}  // namespace

bool AreEqualKeys(const Batch& a, size_t a_row, const Batch& b, size_t b_row) {
  for (size_t i = 0; i < a.columns.size(); ++i) {
    if (CompareRows(a.columns[i], a_row, b.columns[i], b_row) != 0) return false;
  }
  return true;
}

Result<KeyMatches> FindKeys(const TableSnapshot& snapshot, std::span<const ColumnId> key,
                            const Batch& keys, std::span<const ColumnId> columns) {
  const catalog::Table& table = *snapshot.table;
  Search search(table, columns);
  if (keys.rows == 0 || snapshot.parts.empty()) return search.Finish();
  const KeyProbe all(ColumnsOf(table, key), keys);
  constexpr size_t kFewKeys = 16;
  if (keys.rows <= kFewKeys || !DecidesTablet(table, key)) {
    for (const OpenPart& part : snapshot.parts) TRY(search.Visit(part, all, {}));
    return search.Finish();
  }
  std::multimap<TabletId, const OpenPart*> parts;
  for (const OpenPart& part : snapshot.parts) parts.emplace(part.tablet, &part);
  for (const RoutedRows& routed : RouteRows(table, key, all.values())) {
    if (!routed.tablet || !parts.contains(*routed.tablet)) continue;
    const KeyProbe some(all.key(), all.values().Gather(routed.rows));
    for (auto [part, end] = parts.equal_range(*routed.tablet); part != end; ++part) {
      TRY(search.Visit(*part->second, some, routed.rows));
    }
  }
  return search.Finish();
}

}  // namespace colonnade::tablet
