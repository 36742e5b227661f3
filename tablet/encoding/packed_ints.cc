#include "tablet/encoding/packed_ints.h"

#include <type_traits>

#include "tablet/encoding/bit_packing.h"
#include "tablet/encoding/bit_selection.h"
#include "tablet/encoding/simd.h"

namespace colonnade::tablet {
namespace {

using Block = PackedInts::Block;

const char* ReadPacked(ByteReader& in, size_t count, unsigned max_width, uint8_t& width) {
  width = in.Byte();
  in.Require(IsPackingWidth(width) && width <= max_width);
  return in.Bytes(PackedBytes(count, width)).data();
}

Block ReadBlock(ByteReader& in, uint16_t rows) {
  Block block = {.min = in.SignedVarint(), .top = in.Varint(), .rows = rows, .stored = rows};
  if (block.top == 0) return block;
  block.step = in.Varint();
  const uint64_t room = static_cast<uint64_t>(INT64_MAX) - block.min;
  in.Require(block.step > 0 && block.top <= room / block.step);
  block.flags = in.VarintUpTo(Block::kSparse);
  if ((block.flags & (Block::kRuns | Block::kSparse)) != 0) {
    block.stored = in.VarintUpTo(rows);
    in.Require(block.stored > 0);
    block.run_lengths = ReadPacked(in, block.stored, 16, block.run_length_width);
  }
  if ((block.flags & Block::kDeltas) != 0) {
    const uint64_t first = in.Varint();
    block.least_delta = in.SignedVarint();
    block.start = first - block.least_delta;
  }
  block.units = ReadPacked(in, block.stored, 64, block.width);
  return block;
}

// Clamping costs next to nothing, and keeps the promise of Read whatever the packed bits are.
template <typename T, typename Unit>
void ScaleUnits(const Block& block, const Unit* units, T* out) {
  using Wrapping = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;
  const auto min = static_cast<Wrapping>(block.min);
  const auto step = static_cast<Wrapping>(block.step);
  const Unit top = std::min<uint64_t>(block.top, std::numeric_limits<Unit>::max());
  Vectorized([=, count = size_t{block.stored}] {
    if (step == 1) {
      for (size_t i = 0; i < count; ++i) out[i] = min + std::min(units[i], top);
    } else {
      for (size_t i = 0; i < count; ++i) out[i] = min + std::min(units[i], top) * step;
    }
  });
}

void UnpackWideUnits(const Block& block, uint64_t* units) {
  const size_t count = block.stored;
  const unsigned width = block.width;
  const uint64_t least_delta = block.least_delta;
  uint64_t sum = block.start;
  if (width <= 32) {
    BlockArray<uint32_t> deltas;
    UnpackBits(block.units, count, width, deltas.values);
    for (size_t i = 0; i < count; ++i) units[i] = sum += least_delta + deltas[i];
    return;
  }
  const char* packed = block.units;
  for (size_t i = 0; i < count; ++i) units[i] = UnpackOne(packed, i, width);
  if ((block.flags & Block::kDeltas) == 0) return;
  for (size_t i = 0; i < count; ++i) units[i] = sum += least_delta + units[i];
}

// As many values as are stored.
template <typename T>
void DecodeStored(const Block& block, T* out) {
  if ((block.flags & Block::kDeltas) == 0 && block.width <= 32) {
    BlockArray<uint32_t> units;
    UnpackBits(block.units, block.stored, block.width, units.values);
    ScaleUnits(block, units.values, out);
  } else {
    BlockArray<uint64_t> units;
    UnpackWideUnits(block, units.values);
    ScaleUnits(block, units.values, out);
  }
}

// The last run reaches the end of the block, and none passes it.
template <typename T>
void ExpandRuns(const Block& block, const T* values, T* out) {
  BlockArray<uint32_t> lengths;
  UnpackBits(block.run_lengths, block.stored, block.run_length_width, lengths.values);
  lengths[block.stored - 1] = block.rows;
  Vectorized([=, lengths = lengths.values, rows = size_t{block.rows}] {
    constexpr size_t kStride = Buffer::kPadding / sizeof(T);
    for (size_t run = 0, row = 0; row < rows; ++run) {
      const size_t end = std::min(rows, row + lengths[run] + 1);
      const T value = values[run];
#pragma clang loop vectorize(disable) unroll(disable)
      for (; row < end; row += kStride) {
        for (size_t k = 0; k < kStride; ++k) out[row + k] = value;
      }
      row = end;
    }
  });
}

template <typename T>
void Scatter(const Block& block, const T* values, T* out) {
  BlockArray<uint32_t> gaps;
  UnpackBits(block.run_lengths, block.stored, block.run_length_width, gaps.values);
  const size_t stored = block.stored;
  const size_t rows = block.rows;
  Vectorized([=, min = static_cast<T>(block.min)] { std::fill_n(out, rows, min); });
  for (size_t i = 0, row = 0; i < stored && (row += gaps[i]) < rows; ++i) out[row++] = values[i];
}

template <typename T>
void DecodeBlock(const Block& block, T* out) {
  if ((block.flags & (Block::kRuns | Block::kSparse)) == 0) return DecodeStored(block, out);
  BlockArray<T> values;
  DecodeStored(block, values.values);
  if (block.flags == Block::kSparse) return Scatter(block, values.values, out);
  ExpandRuns(block, values.values, out);
}

template <typename T>
void KeepBetween(const T* values, size_t count, T low, T high, uint8_t* keep) {
  using Unsigned = std::make_unsigned_t<T>;
  const Unsigned spread = static_cast<Unsigned>(high) - low;
  Vectorized([=] {
    uint8_t* __restrict flags = keep;
    for (size_t i = 0; i < count; ++i) flags[i] &= static_cast<Unsigned>(values[i]) - low <= spread;
  });
}

}  // namespace

PackedInts PackedInts::Read(ByteReader& in, size_t count, int64_t low, int64_t high) {
  PackedInts ints;
  ints.blocks_.reserve(CountBlocks(count));
  for (size_t index = 0; index < CountBlocks(count) && in.ok(); ++index) {
    const Block& block = ints.blocks_.emplace_back(ReadBlock(in, RowsInBlock(count, index)));
    in.Require(block.min >= low && block.max() <= high);
  }
  return ints;
}

template <typename T>
void PackedInts::Decode(size_t index, Selection selection, T* out) const {
  const Block block = blocks_[index];
  if (block.top == 0) {
    std::fill_n(out, selection.count, static_cast<T>(block.min));
  } else if (selection.is_all()) {
    DecodeBlock(block, out);
  } else if (block.flags == 0 && selection.count * 6 < block.rows) {
    for (size_t i = 0; i < selection.count; ++i) {
      const uint64_t units = UnpackOne(block.units, selection.rows[i], block.width);
      out[i] = block.min + std::min(units, block.top) * block.step;
    }
  } else {
    BlockArray<T> all;
    DecodeBlock(block, all.values);
    if (sizeof(T) >= 4 && selection.bits != nullptr && selection.count * 4 > block.rows &&
        CompressValues(all.values, sizeof(T), selection.bits, block.rows, out)) {
      return;
    }
    for (size_t i = 0; i < selection.count; ++i) out[i] = all[selection.rows[i]];
  }
}

template void PackedInts::Decode(size_t, Selection, uint8_t*) const;
template void PackedInts::Decode(size_t, Selection, int16_t*) const;
template void PackedInts::Decode(size_t, Selection, int32_t*) const;
template void PackedInts::Decode(size_t, Selection, int64_t*) const;

Verdict PackedInts::KeepRange(size_t index, int64_t low, int64_t high, uint8_t* keep) const {
  const Block& block = blocks_[index];
  if (low <= block.min && high >= block.max()) return Verdict::kAll;
  low = std::max(low, block.min);
  high = std::min(high, block.max());
  if (low > high) return Verdict::kNone;
  if (block.flags != 0 || block.width > 32 || block.top > UINT32_MAX) {
    BlockArray<int64_t> values;
    DecodeBlock(block, values.values);
    KeepBetween(values.values, block.rows, low, high, keep);
    return Verdict::kSome;
  }
  const uint64_t above_min = static_cast<uint64_t>(low) - block.min;
  const uint32_t low_units = above_min / block.step + (above_min % block.step != 0);
  const uint32_t high_units = (static_cast<uint64_t>(high) - block.min) / block.step;
  if (low_units > high_units) return Verdict::kNone;
  BlockArray<uint32_t> units;
  UnpackBits(block.units, block.rows, block.width, units.values);
  KeepBetween(units.values, block.rows, low_units, high_units, keep);
  return Verdict::kSome;
}

}  // namespace colonnade::tablet
