#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "base/vector/batch.h"
#include "tablet/encoding/bytes.h"

// The integer sequences that every encoding is built from. Each block of them is stored as steps
// above its minimum, bit-packed, and as runs, differences or the few values above the minimum
// where those are smaller.
namespace colonnade::tablet {

// The rows that are decoded together. A part of the format.
inline constexpr size_t kBlockRows = 2048;
static_assert(kBlockRows <= kBatchRows);

constexpr size_t CountBlocks(size_t rows) { return (rows + kBlockRows - 1) / kBlockRows; }
constexpr size_t RowsInBlock(size_t rows, size_t block) {
  return std::min(kBlockRows, rows - block * kBlockRows);
}

// At most kBlockRows positions within a block, which may repeat but do not fall, or all its `count`
// rows if there are none.
struct Selection {
  bool is_all() const { return rows == nullptr; }
  size_t operator[](size_t i) const { return is_all() ? i : rows[i]; }

  size_t count = 0;
  const uint32_t* rows = nullptr;
  const uint64_t* bits = nullptr;  // The same rows again, if at hand (bit_selection.h).
};

// Which of some rows pass a filter.
enum class Verdict : uint8_t { kNone, kSome, kAll };

enum class Packing : uint8_t {
  kTight,
  kWholeBytes,  // Larger, but an entropy coder makes more of it.
};

// For uint8_t, int16_t, int32_t and int64_t. It packs every `stride`-th value, `count` in all.
template <typename T>
void PackInts(const T* values, size_t count, Packing packing, ByteWriter& out, size_t stride = 1);

class PackedInts {
 public:
  struct Block {
    static constexpr uint8_t kDeltas = 1;
    static constexpr uint8_t kRuns = 2;
    static constexpr uint8_t kSparse = 4;  // With no other flag.

    int64_t max() const { return static_cast<int64_t>(min + top * step); }

    int64_t min = 0;  // A value is min + units * step, with units from 0 to top.
    uint64_t top = 0;
    uint64_t step = 1;
    uint64_t start = 0;        // With kDeltas: the units before the first,
    uint64_t least_delta = 0;  // and what is added to each packed difference.
    const char* units = nullptr;
    const char* run_lengths = nullptr;  // With kSparse: of the minimum, before each other value.
    uint16_t rows = 0;
    uint16_t stored = 0;  // The number of runs, of values above the minimum, or else of rows.
    uint8_t flags = 0;
    uint8_t width = 0;
    uint8_t run_length_width = 0;
  };

  // The bytes lie in a Buffer that outlives the result. It fails the reader if they are malformed
  // or a value may lie outside [low, high]; otherwise no value that is decoded does.
  static PackedInts Read(ByteReader& in, size_t count, int64_t low, int64_t high);
  template <typename T>
  static PackedInts ReadAs(ByteReader& in, size_t count) {
    return Read(in, count, std::numeric_limits<T>::min(), std::numeric_limits<T>::max());
  }

  const Block& block(size_t index) const { return blocks_[index]; }
  size_t memory_bytes() const { return blocks_.size() * sizeof(Block); }

  // T is one of PackInts's. Buffer::kPadding bytes past the result may be overwritten.
  template <typename T>
  void Decode(size_t block, Selection selection, T* out) const;

  // Clears keep[row] for the rows outside [low, high], unless the verdict is kNone or kAll.
  Verdict KeepRange(size_t block, int64_t low, int64_t high, uint8_t* keep) const;

 private:
  std::vector<Block> blocks_;
};

// Room for one decoded block, with the padding that Decode asks for.
template <typename T>
struct alignas(64) BlockArray {
  T& operator[](size_t row) { return values[row]; }
  T values[kBlockRows + Buffer::kPadding / sizeof(T)];
};

}  // namespace colonnade::tablet
