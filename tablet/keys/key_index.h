#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "base/vector/batch.h"

// A segment's index of one key: its rows' positions in the order of their keys' hashes, in pages
// that are read one at a time. docs/segment-format.md has the layout.
namespace colonnade::tablet {

inline constexpr size_t kIndexEntryBytes = 6;

struct HashedRow {
  uint64_t hash = 0;
  uint32_t row = 0;
};

// For each row of the key's columns: zero if it has a NULL, and otherwise a hash that is not.
std::vector<uint64_t> IndexHashes(const Batch& keys);
// The rows whose hashes are not zero, by hash.
std::vector<HashedRow> SortByHash(std::span<const uint64_t> hashes);

// Collects one key of a segment's rows, in order.
class KeyIndexBuilder {
 public:
  KeyIndexBuilder() = default;
  explicit KeyIndexBuilder(const Batch& keys);

  void Append(const KeyIndexBuilder& later);
  // None if the key begins with an integer that rises through the segment and seldom repeats, as
  // the bounds of row groups and blocks then lead to the row.
  std::vector<Buffer> BuildPages() const;

 private:
  struct Ends {
    int64_t first = 0;
    int64_t last = 0;
  };

  std::vector<uint64_t> hashes_;
  std::optional<Ends> rising_;
};

size_t PageOfHash(uint64_t hash, size_t pages);
// Adds the positions of the rows that may have the hash. The page lies in a Buffer.
void SearchPage(std::string_view page, size_t pages, uint64_t rows_in_segment, uint64_t hash,
                std::vector<uint32_t>& positions);

}  // namespace colonnade::tablet
