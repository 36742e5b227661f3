#include "tablet/scan/row_set.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "tablet/encoding/simd.h"

namespace colonnade::tablet {
namespace {

uint64_t LowBits(size_t count) { return count >= 64 ? ~uint64_t{0} : (uint64_t{1} << count) - 1; }

size_t CountBits(std::span<const uint64_t> words) {
  return Vectorized([=] {
    size_t count = 0;
    for (const uint64_t word : words) count += std::popcount(word);
    return count;
  });
}

}  // namespace

size_t RowSet::FindAbsent(uint64_t first_row, size_t rows, uint64_t* bits) const {
  const size_t first = first_row / 64;
  const size_t count = (rows + 63) / 64;
  const std::span<const uint64_t> stored = WordsFrom(first);
  const size_t direct = std::min(count, stored.size());
  std::copy_n(stored.data(), direct, bits);
  for (size_t i = direct; i < count; ++i) bits[i] = Word(first + i);
  if (const unsigned shift = first_row % 64; shift != 0) {
    for (size_t i = 0; i < count; ++i) {
      bits[i] = bits[i] >> shift | (i + 1 < count ? bits[i + 1] : Word(first + count))
                                       << (64 - shift);
    }
  }
  for (size_t i = 0; i < count; ++i) bits[i] = ~bits[i];
  if (rows % 64 != 0) bits[count - 1] &= LowBits(rows % 64);
  return CountBits({bits, count});
}

size_t RowSet::CountAmong(uint64_t first_row, size_t rows) const {
  const uint64_t end = first_row + rows;
  size_t count = std::popcount(Word(end / 64) & LowBits(end % 64));
  for (size_t word = first_row / 64; word < end / 64;) {
    const size_t next = std::min((word / kPageWords + 1) * kPageWords, end / 64);
    const std::span<const uint64_t> stored = WordsFrom(word);
    count += CountBits(stored.first(std::min(stored.size(), next - word)));
    word = next;
  }
  return count - std::popcount(Word(first_row / 64) & LowBits(first_row % 64));
}

void RowSet::Add(std::span<const uint32_t> rows) {
  constexpr size_t kPageRows = 64 * kPageWords;
  while (!rows.empty()) {
    const size_t index = rows.front() / kPageRows;
    const auto end = std::ranges::lower_bound(rows, (index + 1) * kPageRows);
    pages_.resize(std::max(pages_.size(), index + 1));
    Page page = pages_[index] == nullptr ? Page() : *pages_[index];
    page.resize(std::max(page.size(), end[-1] % kPageRows / 64 + 1));
    for (const uint32_t row : std::span(rows.begin(), end)) {
      uint64_t& word = page[row % kPageRows / 64];
      size_ += ~word >> row % 64 & 1;
      word |= uint64_t{1} << row % 64;
    }
    pages_[index] = std::make_shared<const Page>(std::move(page));
    rows = {end, rows.end()};
  }
}

RowSet RowSet::Complement(size_t rows_in_part, const RowSet* also) const {
  RowSet others;
  Page page;
  for (size_t i = 0; i * 64 < rows_in_part; ++i) {
    const size_t left = rows_in_part - i * 64;
    page.push_back((~Word(i) | (also == nullptr ? 0 : also->Word(i))) & LowBits(left));
    others.size_ += std::popcount(page.back());
    if (page.size() == kPageWords || left <= 64) {
      others.pages_.push_back(std::make_shared<const Page>(std::exchange(page, {})));
    }
  }
  return others;
}

}  // namespace colonnade::tablet
