#include "tablet/scan/survivors.h"

#if defined(__x86_64__)
#include <immintrin.h>
#endif

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "tablet/encoding/simd.h"

namespace colonnade::tablet {
namespace {

#if defined(__x86_64__)
// For each pattern of eight flags, the positions of those that are set, a byte each.
constexpr auto kPositions = [] {
  std::array<uint64_t, 256> table{};
  for (unsigned pattern = 0; pattern < table.size(); ++pattern) {
    for (int bit = 7; bit >= 0; --bit) {
      if ((pattern >> bit & 1) != 0) table[pattern] = table[pattern] << 8 | bit;
    }
  }
  return table;
}();

TARGET_AVX2 size_t ListFlaggedWithAvx2(const uint8_t* flags, size_t rows, uint32_t* list) {
  size_t count = 0;
  for (size_t first = 0; first < rows; first += 32) {
    const __m256i bytes = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(flags + first));
    uint32_t patterns = _mm256_movemask_epi8(_mm256_slli_epi16(bytes, 7));
    patterns = _bzhi_u32(patterns, std::min<size_t>(rows - first, 32));
    for (size_t part = 0; part < 32; part += 8, patterns >>= 8) {
      const uint8_t pattern = patterns;
      const __m256i offsets = _mm256_cvtepu8_epi32(_mm_cvtsi64_si128(kPositions[pattern]));
      _mm256_storeu_si256(reinterpret_cast<__m256i*>(list + count),
                          _mm256_add_epi32(offsets, _mm256_set1_epi32(first + part)));
      count += std::popcount(pattern);
    }
  }
  return count;
}
#endif

size_t ListFlagged(const uint8_t* flags, size_t rows, uint32_t* list) {
#if defined(__x86_64__)
  if (kernel_level >= SimdLevel::kAvx2) return ListFlaggedWithAvx2(flags, rows, list);
#endif
  size_t count = 0;
  for (size_t row = 0; row < rows; count += flags[row++]) list[count] = row;
  return count;
}

}  // namespace

void Survivors::Reset(size_t rows) {
  std::fill_n(flags_.values, rows, 1);
  rows_ = count_ = rows;
  has_cleared_flags_ = false;
}

Selection Survivors::selection() {
  if (std::exchange(has_cleared_flags_, false)) {
    count_ = ListFlagged(flags_.values, rows_, list_.values);
  }
  return {count_, count_ == rows_ ? nullptr : list_.values};
}

void Survivors::Keep(const BlockArray<uint8_t>& passes) {
  if (count_ == rows_) {
    count_ = ListFlagged(passes.values, rows_, list_.values);
    return;
  }
  size_t kept = 0;
  for (size_t i = 0, count = count_; i < count; kept += passes.values[i++]) list_[kept] = list_[i];
  count_ = kept;
}

}  // namespace colonnade::tablet
