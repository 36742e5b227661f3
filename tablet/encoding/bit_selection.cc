#include "tablet/encoding/bit_selection.h"

#if defined(__x86_64__)
#include <immintrin.h>
#endif

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "tablet/encoding/simd.h"

namespace colonnade::tablet {
namespace {

// The `count` bits from `first`, which is a multiple of that.
unsigned BitsAt(const uint64_t* bits, size_t first, unsigned count) {
  return bits[first / 64] >> first % 64 & ((1U << count) - 1);
}

#if defined(__x86_64__)
// For each pattern of eight bits, the positions of those that are set, a byte each.
constexpr auto kPositions = [] {
  std::array<uint64_t, 256> table{};
  for (unsigned pattern = 0; pattern < table.size(); ++pattern) {
    for (int bit = 7; bit >= 0; --bit) {
      if ((pattern >> bit & 1) != 0) table[pattern] = table[pattern] << 8 | bit;
    }
  }
  return table;
}();

TARGET_AVX2 __m256i PositionsOf(unsigned pattern) {
  return _mm256_cvtepu8_epi32(_mm_cvtsi64_si128(kPositions[pattern]));
}

TARGET_AVX2 void PackWithAvx2(const uint8_t* flags, size_t rows, uint64_t* bits) {
  for (size_t first = 0; first < rows; first += 64) {
    const auto* bytes = reinterpret_cast<const __m256i*>(flags + first);
    const uint32_t low = _mm256_movemask_epi8(_mm256_slli_epi16(_mm256_loadu_si256(bytes), 7));
    const uint32_t high = _mm256_movemask_epi8(_mm256_slli_epi16(_mm256_loadu_si256(bytes + 1), 7));
    bits[first / 64] = _bzhi_u64(uint64_t{high} << 32 | low, std::min<size_t>(rows - first, 64));
  }
}

TARGET_AVX2 size_t ListWithAvx2(const uint64_t* bits, size_t rows, uint32_t* list) {
  size_t count = 0;
  for (size_t first = 0; first < rows; first += 8) {
    const unsigned pattern = BitsAt(bits, first, 8);
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(list + count),
                        _mm256_add_epi32(PositionsOf(pattern), _mm256_set1_epi32(first)));
    count += std::popcount(pattern);
  }
  return count;
}

TARGET_AVX512 size_t ListWithAvx512(const uint64_t* bits, size_t rows, uint32_t* list) {
  __m512i positions = _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
  size_t count = 0;
  for (size_t first = 0; first < rows; first += 16) {
    const unsigned pattern = BitsAt(bits, first, 16);
    _mm512_storeu_si512(list + count, _mm512_maskz_compress_epi32(pattern, positions));
    positions = _mm512_add_epi32(positions, _mm512_set1_epi32(16));
    count += std::popcount(pattern);
  }
  return count;
}

template <size_t kWidth>
TARGET_AVX2 void CompressWithAvx2(const char* values, const uint64_t* bits, size_t rows,
                                  char* out) {
  for (size_t first = 0; first < rows; first += 32 / kWidth) {
    unsigned pattern = BitsAt(bits, first, 32 / kWidth);
    if constexpr (kWidth == 8) pattern = _pdep_u32(pattern, 0x55) * 3;  // Both halves of each.
    const __m256i all =
        _mm256_loadu_si256(reinterpret_cast<const __m256i*>(values + first * kWidth));
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(out),
                        _mm256_permutevar8x32_epi32(all, PositionsOf(pattern)));
    out += size_t{4} * std::popcount(pattern);
  }
}

template <size_t kWidth>
TARGET_AVX512 void CompressWithAvx512(const char* values, const uint64_t* bits, size_t rows,
                                      char* out) {
  for (size_t first = 0; first < rows; first += 64 / kWidth) {
    const unsigned pattern = BitsAt(bits, first, 64 / kWidth);
    const __m512i all = _mm512_loadu_si512(values + first * kWidth);
    _mm512_storeu_si512(out, kWidth == 8 ? _mm512_maskz_compress_epi64(pattern, all)
                                         : _mm512_maskz_compress_epi32(pattern, all));
    out += kWidth * std::popcount(pattern);
  }
}
#endif

}  // namespace

void PackFlags(const uint8_t* flags, size_t rows, uint64_t* bits) {
#if defined(__x86_64__)
  if (kernel_level >= SimdLevel::kAvx2) return PackWithAvx2(flags, rows, bits);
#endif
  std::fill_n(bits, (rows + 63) / 64, 0);
  for (size_t row = 0; row < rows; ++row) bits[row / 64] |= uint64_t{flags[row]} << row % 64;
}

void UnpackFlags(const uint64_t* bits, size_t rows, uint8_t* flags) {
  constexpr uint64_t kEachByte = 0x0101010101010101;
  for (size_t first = 0; first < rows; first += 8) {
    // Byte k keeps bit k, which the sum then carries to the byte's top.
    const uint64_t spread = BitsAt(bits, first, 8) * kEachByte & 0x8040201008040201;
    const uint64_t bytes = (spread + 0x7F * kEachByte) >> 7 & kEachByte;
    std::memcpy(flags + first, &bytes, sizeof bytes);
  }
}

size_t ListBits(const uint64_t* bits, size_t rows, uint32_t* list) {
#if defined(__x86_64__)
  if (kernel_level == SimdLevel::kAvx512) return ListWithAvx512(bits, rows, list);
  if (kernel_level == SimdLevel::kAvx2) return ListWithAvx2(bits, rows, list);
#endif
  size_t count = 0;
  for (size_t row = 0; row < rows; count += BitsAt(bits, row++, 1)) list[count] = row;
  return count;
}

bool CompressValues(const void* values, size_t width, const uint64_t* bits, size_t rows,
                    void* out) {
#if defined(__x86_64__)
  if (kernel_level == SimdLevel::kPlain) return false;
  const bool wide = kernel_level == SimdLevel::kAvx512;
  const auto kernel = width == 8 ? (wide ? CompressWithAvx512<8> : CompressWithAvx2<8>)
                                 : (wide ? CompressWithAvx512<4> : CompressWithAvx2<4>);
  kernel(static_cast<const char*>(values), bits, rows, static_cast<char*>(out));
  return true;
#else
  return false;
#endif
}

}  // namespace colonnade::tablet
