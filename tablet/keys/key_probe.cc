#include "tablet/keys/key_probe.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "base/vector/compare.h"
#include "tablet/integers.h"
#include "tablet/scan/part_scan.h"
#include "tablet/scan/row_set.h"
#include "tablet/segment/footer.h"
#include "tablet/segment/segment.h"

namespace colonnade::tablet {
namespace {

bool AreApart(const Zone& a, const Zone& b, Type type) {
  const auto is_below = [&](const Zone& low, const Zone& high) {
    return low.max && high.min && CompareBytes(type, *low.max, *high.min) < 0;
  };
  return !a.has_values() || !b.has_values() || is_below(a, b) || is_below(b, a);
}

std::vector<HashedRow> IndexBatch(const OpenPart& part, std::span<const ScanColumn> key) {
  Batch keys = {.rows = CountRows(part)};
  for (const ScanColumn& column : key) keys.columns.push_back(BatchColumn(part, column));
  return SortByHash(IndexHashes(keys));
}

std::span<const HashedRow> EntriesWithHash(std::span<const HashedRow> sorted, uint64_t hash) {
  const auto first = std::ranges::lower_bound(sorted, hash, {}, &HashedRow::hash);
  return {first, std::find_if(first, sorted.end(), [&](HashedRow at) { return at.hash != hash; })};
}

}  // namespace

std::span<const HashedRow> BatchIndexes::Of(const OpenPart& batch, std::span<const ScanColumn> key,
                                            const std::vector<ColumnId>& ids) {
  const std::lock_guard lock(mutex_);
  const auto [index, is_new] = by_key_.try_emplace(ids);
  if (is_new) index->second = IndexBatch(batch, key);
  return index->second;
}

KeyProbe::KeyProbe(std::vector<ScanColumn> key, Batch values)
    : key_(std::move(key)), values_(std::move(values)) {
  CHECK(!key_.empty() && key_.size() == values_.columns.size());
  for (size_t i = 0; i < key_.size(); ++i) {
    ids_.push_back(key_[i].id);
    values_.columns[i] = values_.columns[i].Flatten().WithType(key_[i].type);
  }
  by_hash_ = SortByHash(IndexHashes(values_));
  leading_zone_ = Summarize(values_.columns[0]).zone;
  if (IsStoredAsInteger(key_[0].type)) {
    leading_integers_ = IntegersOf(values_.columns[0]);
    if (!std::ranges::is_sorted(leading_integers_)) std::ranges::sort(leading_integers_);
  }
}

std::span<const HashedRow> KeyProbe::WithHash(uint64_t hash) const {
  return EntriesWithHash(by_hash_, hash);
}

Result<std::vector<uint32_t>> KeyProbe::FindCandidates(const OpenPart& part) const {
  if (by_hash_.empty() || CountVisibleRows(part) == 0) return std::vector<uint32_t>();
  std::vector<uint32_t> found =
      part.segment == nullptr ? SearchBatch(part) : TRY(SearchSegment(part));
  if (part.skipped != nullptr) {
    std::erase_if(found, [&](uint32_t row) { return part.skipped->Contains(row); });
  }
  if (!std::ranges::is_sorted(found)) std::ranges::sort(found);
  found.erase(std::ranges::unique(found).begin(), found.end());
  return found;
}

std::vector<uint32_t> KeyProbe::SearchBatch(const OpenPart& part) const {
  // What a hidden column implies changes when the batch commits, so that is not remembered.
  const bool may_remember =
      part.rows->indexes != nullptr &&
      std::ranges::all_of(ids_, [](ColumnId id) { return id < catalog::kFirstHiddenColumn; });
  const std::vector<HashedRow> made =
      may_remember ? std::vector<HashedRow>() : IndexBatch(part, key_);
  const std::span<const HashedRow> index =
      may_remember ? part.rows->indexes->Of(part, key_, ids_) : std::span(made);
  std::vector<uint32_t> found;
  if (index.size() <= by_hash_.size()) {
    for (const HashedRow stored : index) {
      if (!WithHash(stored.hash).empty()) found.push_back(stored.row);
    }
    return found;
  }
  for (const HashedRow wanted : by_hash_) {
    for (const HashedRow stored : EntriesWithHash(index, wanted.hash)) found.push_back(stored.row);
  }
  return found;
}

Result<std::vector<uint32_t>> KeyProbe::SearchSegment(const OpenPart& part) const {
  const Footer& footer = part.segment->footer();
  const std::optional<size_t> leading = footer.FindColumn(ids_[0]);
  if (leading ? AreApart(footer.columns[*leading].zone, leading_zone_, key_[0].type)
              : AreApart(ImpliedZone(part, key_[0], 0, footer.rows), leading_zone_, key_[0].type)) {
    return std::vector<uint32_t>();
  }
  const auto index = std::ranges::find(footer.key_indexes, ids_, &KeyIndexInfo::columns);
  if (index != footer.key_indexes.end()) return SearchIndex(*part.segment, *index);
  if (!leading_integers_.empty()) return FindIntegers(part, key_[0], leading_integers_);
  return SearchWithoutIndex(part);
}

Result<std::vector<uint32_t>> KeyProbe::SearchIndex(const Segment& segment,
                                                    const KeyIndexInfo& index) const {
  std::vector<uint32_t> found;
  const size_t pages = index.pages.size();
  size_t page_at_hand = pages;
  Buffer page;
  for (const HashedRow wanted : by_hash_) {
    const size_t needed = PageOfHash(wanted.hash, pages);
    if (std::exchange(page_at_hand, needed) != needed) {
      page = TRY(segment.ReadExtent(index.pages[needed]));
    }
    SearchPage(page.view(), pages, segment.rows(), wanted.hash, found);
  }
  return found;
}

Result<std::vector<uint32_t>> KeyProbe::SearchWithoutIndex(const OpenPart& part) const {
  std::vector<uint32_t> found;
  std::vector<ScanColumn> columns = key_;
  columns.push_back({kPositionColumn});
  TRY(ScanPart(part, columns, {}, [&](Batch rows) {
    const std::vector<int64_t> positions = IntegersOf(rows.columns.back());
    rows.columns.pop_back();
    const std::vector<uint64_t> hashes = IndexHashes(rows);
    for (size_t row = 0; row < rows.rows; ++row) {
      if (!WithHash(hashes[row]).empty()) found.push_back(positions[row]);
    }
    return Ok();
  }));
  return found;
}

}  // namespace colonnade::tablet
