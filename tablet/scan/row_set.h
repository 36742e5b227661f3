#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace colonnade::tablet {

// Some of a part's rows, by position. Copies share their pages, so adding a row to a copy of a
// large set is cheap.
class RowSet {
 public:
  size_t size() const { return size_; }
  bool Contains(uint64_t row) const { return (Word(row / 64) >> row % 64 & 1) != 0; }
  // Sets a bit for each of these rows that is not in the set, and returns how many they are.
  size_t FindAbsent(uint64_t first_row, size_t rows, uint64_t* bits) const;
  size_t CountAmong(uint64_t first_row, size_t rows) const;

  // They rise, and may be in the set already.
  void Add(std::span<const uint32_t> rows);
  // The part's rows that are not in this set, or that are in `also`, which may be null.
  RowSet Complement(size_t rows_in_part, const RowSet* also = nullptr) const;

 private:
  using Page = std::vector<uint64_t>;  // It may end early.
  static constexpr size_t kPageWords = 1024;

  // As far as its page has any.
  std::span<const uint64_t> WordsFrom(size_t index) const {
    const size_t page = index / kPageWords;
    if (page >= pages_.size() || pages_[page] == nullptr) return {};
    return std::span(*pages_[page]).subspan(std::min(index % kPageWords, pages_[page]->size()));
  }
  uint64_t Word(size_t index) const {
    const std::span<const uint64_t> words = WordsFrom(index);
    return words.empty() ? 0 : words[0];
  }

  std::vector<std::shared_ptr<const Page>> pages_;
  size_t size_ = 0;
};

}  // namespace colonnade::tablet
