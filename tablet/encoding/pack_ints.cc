#include <algorithm>
#include <bit>
#include <numeric>

#include "tablet/encoding/bit_packing.h"
#include "tablet/encoding/packed_ints.h"
#include "tablet/encoding/simd.h"

namespace colonnade::tablet {
namespace {

using Block = PackedInts::Block;

// Divides the multiples of a number by multiplying, and turns all else into something too large.
class ExactDivisor {
 public:
  explicit ExactDivisor(uint64_t divisor) : twos_(std::countr_zero(divisor)) {
    const uint64_t odd = divisor >> twos_;
    inverse_ = odd;
    for (int round = 0; round < 5; ++round) inverse_ *= 2 - odd * inverse_;  // Newton's method.
  }
  uint64_t Divide(uint64_t value) const { return std::rotr(value * inverse_, twos_); }

 private:
  int twos_;
  uint64_t inverse_;
};

// Divides the units, of which `top` is the largest, by their greatest common divisor.
uint64_t DivideOutStep(uint64_t* units, size_t count, uint64_t top) {
  uint64_t step = top;
  for (size_t i = 0; i < count && step > 1; i += count / 8 + 1) step = std::gcd(step, units[i]);
  while (step > 1) {
    const ExactDivisor divisor(step);
    const uint64_t largest = Vectorized([=] {
      uint64_t most = 0;
      for (size_t i = 0; i < count; ++i) most = std::max(most, divisor.Divide(units[i]));
      return most;
    });
    const uint64_t limit = top / step;
    if (largest <= limit) {
      Vectorized([=] {
        for (size_t i = 0; i < count; ++i) units[i] = divisor.Divide(units[i]);
      });
      break;
    }
    const auto is_no_multiple = [&](uint64_t unit) { return divisor.Divide(unit) > limit; };
    step = std::gcd(step, *std::find_if(units, units + count, is_no_multiple));
  }
  return step;
}

// The differences between neighbours, which wrap around.
struct Differences {
  uint64_t spread() const { return static_cast<uint64_t>(most) - least; }

  int64_t least = 0;
  int64_t most = 0;
  size_t changes = 0;
};

Differences Compare(const uint64_t* units, size_t count) {
  if (count < 2) return {};
  return Vectorized([=] {
    Differences found = {.least = INT64_MAX, .most = INT64_MIN};
    for (size_t i = 1; i < count; ++i) {
      const auto difference = static_cast<int64_t>(units[i] - units[i - 1]);
      found.least = std::min(found.least, difference);
      found.most = std::max(found.most, difference);
      found.changes += difference != 0;
    }
    return found;
  });
}

// Keeps the first unit of each run, and gives each run's length less one. Returns the largest.
uint64_t CollapseRuns(uint64_t* units, size_t count, uint64_t* lengths) {
  size_t runs = 0;
  for (size_t i = 0; i + 1 < count; ++i) {
    lengths[runs] = i;
    runs += units[i] != units[i + 1];
  }
  lengths[runs++] = count - 1;
  uint64_t longest = 0;
  for (size_t run = 0, first = 0; run < runs; ++run) {
    const size_t last = lengths[run];
    units[run] = units[last];
    lengths[run] = last - first;
    longest = std::max(longest, lengths[run]);
    first = last + 1;
  }
  return longest;
}

size_t CountAboveZero(const uint64_t* units, size_t count) {
  return Vectorized([=] {
    size_t above = 0;
    for (size_t i = 0; i < count; ++i) above += units[i] != 0;
    return above;
  });
}

// Keeps the units above zero, and gives the number of zeros before each. Returns the largest.
uint64_t DropZeros(uint64_t* units, size_t count, uint64_t* gaps) {
  size_t kept = 0;
  for (size_t i = 0; i < count; ++i) {
    const uint64_t unit = units[kept] = units[i];
    gaps[kept] = i;
    kept += unit != 0;
  }
  for (size_t i = kept - 1; i > 0; --i) gaps[i] -= gaps[i - 1] + 1;
  return *std::max_element(gaps, gaps + kept);
}

// The other forms are slower to decode, so they have to save a good share of the bits.
bool DeltasPay(unsigned delta_width, unsigned width) { return delta_width * 4 < width * 3; }

bool RunsPay(size_t rows, unsigned width, const Differences& differences) {
  const size_t runs = differences.changes + 1;
  const unsigned value_width = std::min(width, PackingWidth(differences.spread()));
  const unsigned likely_length_width = PackingWidth(rows / runs) + 2;
  return runs * 3 <= rows &&
         runs * (value_width + likely_length_width) * 3 <= rows * value_width * 2;
}

// Where the values above zero come in stretches, runs are fewer.
bool SparsenessPays(size_t rows, unsigned width, size_t above_zero, size_t changes) {
  const unsigned likely_gap_width = PackingWidth(rows / above_zero) + 2;
  return above_zero <= changes && above_zero * (width + likely_gap_width) * 2 <= rows * width;
}

void AppendPacked(const uint64_t* values, size_t count, uint64_t largest, Packing packing,
                  ByteWriter& out) {
  unsigned width = PackingWidth(largest);
  if (packing == Packing::kWholeBytes && width > 2) width = (width + 7) / 8 * 8;
  out.Byte(width);
  PackBits(values, count, width, out.Extend(PackedBytes(count, width)));
}

// `values` are signed, and are overwritten.
void PackBlock(uint64_t* values, size_t count, Packing packing, ByteWriter& out) {
  const auto [min, max] = Vectorized([=] {
    int64_t low = INT64_MAX;
    int64_t high = INT64_MIN;
    for (size_t i = 0; i < count; ++i) {
      low = std::min(low, static_cast<int64_t>(values[i]));
      high = std::max(high, static_cast<int64_t>(values[i]));
    }
    for (size_t i = 0; i < count; ++i) values[i] -= low;
    return std::pair(low, high);
  });
  out.SignedVarint(min);
  if (min == max) return out.Varint(0);

  uint64_t* units = values;
  const uint64_t range = static_cast<uint64_t>(max) - min;
  const uint64_t step = DivideOutStep(units, count, range);
  const uint64_t top = range / step;
  out.Varint(top);
  out.Varint(step);

  Differences differences = Compare(units, count);
  BlockArray<uint64_t> scratch;
  const size_t above_zero = CountAboveZero(units, count);
  if (SparsenessPays(count, PackingWidth(top), above_zero, differences.changes)) {
    const uint64_t longest_gap = DropZeros(units, count, scratch.values);
    out.Byte(Block::kSparse);
    out.Varint(above_zero);
    AppendPacked(scratch.values, above_zero, longest_gap, packing, out);
    return AppendPacked(units, above_zero, top, packing, out);
  }
  const bool as_runs = RunsPay(count, PackingWidth(top), differences);
  uint64_t longest_run = 0;
  if (as_runs) {
    longest_run = CollapseRuns(units, count, scratch.values);
    count = differences.changes + 1;
    differences = Compare(units, count);
  }
  const bool as_deltas = DeltasPay(PackingWidth(differences.spread()), PackingWidth(top));
  out.Byte((as_runs ? Block::kRuns : 0) | (as_deltas ? Block::kDeltas : 0));
  if (as_runs) {
    out.Varint(count);
    AppendPacked(scratch.values, count, longest_run, packing, out);
  }
  if (!as_deltas) return AppendPacked(units, count, top, packing, out);

  out.Varint(units[0]);
  out.SignedVarint(differences.least);
  Vectorized([=, deltas = scratch.values, least = differences.least] {
    deltas[0] = 0;
    for (size_t i = 1; i < count; ++i) deltas[i] = units[i] - units[i - 1] - least;
  });
  AppendPacked(scratch.values, count, differences.spread(), packing, out);
}

}  // namespace

template <typename T>
void PackInts(const T* values, size_t count, Packing packing, ByteWriter& out, size_t stride) {
  BlockArray<uint64_t> wide;
  for (size_t block = 0; block < CountBlocks(count); ++block) {
    const size_t rows = RowsInBlock(count, block);
    const T* from = values + block * kBlockRows * stride;
    if (stride == 1) {
      Vectorized([=, into = wide.values] {
        for (size_t i = 0; i < rows; ++i) into[i] = static_cast<int64_t>(from[i]);
      });
    } else {
      // The values are words of a wider type, so they are read as bytes.
      for (size_t i = 0; i < rows; ++i) {
        wide[i] = LoadUnaligned<T>(reinterpret_cast<const char*>(from + i * stride));
      }
    }
    PackBlock(wide.values, rows, packing, out);
  }
}

template void PackInts(const uint8_t*, size_t, Packing, ByteWriter&, size_t);
template void PackInts(const int16_t*, size_t, Packing, ByteWriter&, size_t);
template void PackInts(const int32_t*, size_t, Packing, ByteWriter&, size_t);
template void PackInts(const int64_t*, size_t, Packing, ByteWriter&, size_t);

}  // namespace colonnade::tablet
