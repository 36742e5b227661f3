#include "tablet/keys/key_index.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>

#include "base/vector/hash.h"
#include "tablet/encoding/bytes.h"
#include "tablet/integers.h"

namespace colonnade::tablet {
namespace {

constexpr size_t kEntriesInPage = 4096;  // On average.
constexpr unsigned kEntryBits = 8 * kIndexEntryBytes;
constexpr size_t kLongestRisingRun = 64;

// The bits that follow those which chose the page, so that they rise with the hash within it.
uint64_t Fingerprint(uint64_t hash, size_t pages, unsigned row_bits) {
  return hash * pages >> (64 - kEntryBits + row_bits);
}

bool Rises(const std::vector<int64_t>& values) {
  for (size_t row = kLongestRisingRun; row < values.size(); ++row) {
    if (values[row] == values[row - kLongestRisingRun]) return false;
  }
  return std::ranges::is_sorted(values);
}

}  // namespace

std::vector<uint64_t> IndexHashes(const Batch& keys) {
  std::vector<uint64_t> hashes(keys.rows);
  HashColumns(keys.columns, keys.rows, hashes.data());
  // Mixed again, as the rows of one tablet share the first bits of their key's hash.
  for (uint64_t& hash : hashes) hash = HashInteger(hash) | 1;
  for (const Vector& column : keys.columns) {
    if (column.nulls() == nullptr) continue;
    for (size_t row = 0; row < keys.rows; ++row) hashes[row] *= !column.IsNull(row);
  }
  return hashes;
}

std::vector<HashedRow> SortByHash(std::span<const uint64_t> hashes) {
  // Hashes are even, so a pass by their first bits leaves only a few in each bucket to sort.
  const unsigned shift = 64 - std::bit_width(hashes.size() / 8 + 1);
  std::vector<uint32_t> next((size_t{1} << (64 - shift)) + 1);
  for (const uint64_t hash : hashes) next[(hash >> shift) + 1] += hash != 0;
  std::partial_sum(next.begin(), next.end(), next.begin());
  std::vector<HashedRow> sorted(next.back());
  for (uint32_t row = 0; row < hashes.size(); ++row) {
    if (hashes[row] != 0) sorted[next[hashes[row] >> shift]++] = {hashes[row], row};
  }
  uint32_t begin = 0;
  for (const uint32_t end : next) {
    std::sort(sorted.data() + begin, sorted.data() + end, [](HashedRow a, HashedRow b) {
      return a.hash != b.hash ? a.hash < b.hash : a.row < b.row;
    });
    begin = end;
  }
  return sorted;
}

KeyIndexBuilder::KeyIndexBuilder(const Batch& keys) : hashes_(IndexHashes(keys)) {
  const Vector& leading = keys.columns.front();
  if (!IsStoredAsInteger(leading.type()) || std::ranges::count(hashes_, 0) > 0) return;
  const std::vector<int64_t> values = IntegersOf(leading);
  if (Rises(values)) rising_ = {values.front(), values.back()};
}

void KeyIndexBuilder::Append(const KeyIndexBuilder& later) {
  if (hashes_.empty()) {
    rising_ = later.rising_;
  } else if (rising_ && later.rising_ && rising_->last <= later.rising_->first) {
    rising_->last = later.rising_->last;
  } else {
    rising_.reset();
  }
  hashes_.insert(hashes_.end(), later.hashes_.begin(), later.hashes_.end());
}

std::vector<Buffer> KeyIndexBuilder::BuildPages() const {
  if (rising_) return {};
  const std::vector<HashedRow> sorted = SortByHash(hashes_);
  const unsigned row_bits = std::bit_width(hashes_.size());
  std::vector<Buffer> pages(sorted.size() / kEntriesInPage + 1);
  auto next = sorted.begin();
  for (size_t page = 0; page < pages.size(); ++page) {
    const auto end = std::partition_point(next, sorted.end(), [&](HashedRow entry) {
      return PageOfHash(entry.hash, pages.size()) == page;
    });
    pages[page] = Buffer::Allocate((end - next) * kIndexEntryBytes);
    for (char* out = pages[page].mutable_data(); next != end; ++next, out += kIndexEntryBytes) {
      const uint64_t entry =
          Fingerprint(next->hash, pages.size(), row_bits) << row_bits | next->row;
      std::memcpy(out, &entry, kIndexEntryBytes);
    }
  }
  return pages;
}

size_t PageOfHash(uint64_t hash, size_t pages) { return static_cast<UInt128>(hash) * pages >> 64; }

void SearchPage(std::string_view page, size_t pages, uint64_t rows_in_segment, uint64_t hash,
                std::vector<uint32_t>& positions) {
  const unsigned row_bits = std::bit_width(rows_in_segment);
  const uint64_t least = Fingerprint(hash, pages, row_bits) << row_bits;
  const size_t entries = page.size() / kIndexEntryBytes;
  const auto entry = [&](size_t index) {
    return LoadUnaligned<uint64_t>(page.data() + index * kIndexEntryBytes) &
           ((uint64_t{1} << kEntryBits) - 1);
  };
  size_t first = 0;
  for (size_t count = entries; count > 0;) {
    const size_t half = count / 2;
    const bool is_below = entry(first + half) < least;
    first += is_below ? half + 1 : 0;
    count = is_below ? count - half - 1 : half;
  }
  for (; first < entries && entry(first) - least < rows_in_segment; ++first) {
    positions.push_back(entry(first) - least);
  }
}

}  // namespace colonnade::tablet
