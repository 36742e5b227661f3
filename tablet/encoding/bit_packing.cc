#include "tablet/encoding/bit_packing.h"

#if defined(__x86_64__)
#include <immintrin.h>
#endif

#include <array>
#include <cstring>

#include "tablet/encoding/simd.h"

namespace colonnade::tablet {
namespace {

// Joins kGroup values before it appends them, as each append has to wait for the one before.
template <size_t kGroup>
void PackInGroups(const uint64_t* values, size_t count, unsigned width, char* out) {
  Vectorized([=]() mutable {
    uint64_t waiting = 0;
    unsigned waiting_bits = 0;
    const auto append = [&](uint64_t bits, unsigned size) {
      waiting |= bits << waiting_bits;
      waiting_bits += size;
      std::memcpy(out, &waiting, sizeof waiting);
      out += waiting_bits / 8;
      waiting >>= waiting_bits & ~7U;
      waiting_bits %= 8;
    };
    size_t i = 0;
    for (; i + kGroup <= count; i += kGroup) {
      uint64_t group = 0;
      for (size_t k = 0; k < kGroup; ++k) group |= values[i + k] << (k * width);
      append(group, kGroup * width);
    }
    for (; i < count; ++i) append(values[i], width);
  });
}

#if defined(__x86_64__)
// Up to this width, a value lies within four bytes wherever it starts.
constexpr unsigned kMaxShuffleWidth = 25;

// Eight values take `width` whole bytes. Each half of a register unpacks four of them.
struct Shuffle {
  std::array<uint8_t, 32> bytes;
  std::array<uint32_t, 8> shifts;
};

constexpr auto kShuffles = [] {
  std::array<Shuffle, kMaxShuffleWidth + 1> shuffles{};
  for (unsigned width = 0; width <= kMaxShuffleWidth; ++width) {
    for (unsigned value = 0; value < 8; ++value) {
      const unsigned bit = value * width - (value < 4 ? 0 : width / 2 * 8);
      for (unsigned k = 0; k < 4; ++k) shuffles[width].bytes[value * 4 + k] = bit / 8 + k;
      shuffles[width].shifts[value] = bit % 8;
    }
  }
  return shuffles;
}();

TARGET_AVX2 void UnpackWithShuffles(const char* packed, size_t count, unsigned width,
                                    uint32_t* out) {
  const Shuffle& shuffle = kShuffles[width];
  const __m256i bytes = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(&shuffle.bytes));
  const __m256i shifts = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(&shuffle.shifts));
  const __m256i mask = _mm256_set1_epi32((1 << width) - 1);
  for (size_t i = 0; i < count; i += 8, packed += width) {
    const __m256i halves = _mm256_loadu2_m128i(reinterpret_cast<const __m128i*>(packed + width / 2),
                                               reinterpret_cast<const __m128i*>(packed));
    const __m256i values = _mm256_srlv_epi32(_mm256_shuffle_epi8(halves, bytes), shifts);
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(out + i), _mm256_and_si256(values, mask));
  }
}

// A wider value is put together from the two 32-bit words that it may span.
TARGET_AVX2 void UnpackWithPermutes(const char* packed, size_t count, unsigned width,
                                    uint32_t* out) {
  const __m256i bits =
      _mm256_mullo_epi32(_mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7), _mm256_set1_epi32(width));
  const __m256i first = _mm256_srli_epi32(bits, 5);
  const __m256i second = _mm256_add_epi32(first, _mm256_set1_epi32(1));
  const __m256i down = _mm256_and_si256(bits, _mm256_set1_epi32(31));
  const __m256i up = _mm256_sub_epi32(_mm256_set1_epi32(32), down);
  const __m256i mask = _mm256_set1_epi32(UINT32_MAX >> (32 - width));
  for (size_t i = 0; i < count; i += 8, packed += width) {
    const __m256i words = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(packed));
    const __m256i values =
        _mm256_or_si256(_mm256_srlv_epi32(_mm256_permutevar8x32_epi32(words, first), down),
                        _mm256_sllv_epi32(_mm256_permutevar8x32_epi32(words, second), up));
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(out + i), _mm256_and_si256(values, mask));
  }
}
#endif

}  // namespace

void PackBits(const uint64_t* values, size_t count, unsigned width, char* out) {
  if (width == 0) return;
  if (width == 64) {
    std::memcpy(out, values, count * sizeof(uint64_t));
  } else if (width * 4 <= kMaxPartialWidth) {
    PackInGroups<4>(values, count, width, out);
  } else if (width * 2 <= kMaxPartialWidth) {
    PackInGroups<2>(values, count, width, out);
  } else {
    PackInGroups<1>(values, count, width, out);
  }
}

void UnpackBits(const char* packed, size_t count, unsigned width, uint32_t* out) {
#if defined(__x86_64__)
  if (kernel_level >= SimdLevel::kAvx2) {
    return width <= kMaxShuffleWidth ? UnpackWithShuffles(packed, count, width, out)
                                     : UnpackWithPermutes(packed, count, width, out);
  }
#endif
  for (size_t i = 0; i < count; ++i) out[i] = UnpackOne(packed, i, width);
}

}  // namespace colonnade::tablet
