#include "base/checksum.h"

#if defined(__x86_64__)
#include <nmmintrin.h>
#endif

#include <array>
#include <cstring>

#include "base/cpu.h"

namespace colonnade {
namespace {

constexpr uint32_t kPolynomial = 0x82F63B78;  // Bit-reversed, as are all the values here.

constexpr uint32_t TimesX(uint32_t value) { return (value >> 1) ^ ((value & 1) * kPolynomial); }

constexpr std::array<uint32_t, 256> kByteTable = [] {
  std::array<uint32_t, 256> table{};
  for (uint32_t byte = 0; byte < table.size(); ++byte) {
    table[byte] = byte;
    for (int bit = 0; bit < 8; ++bit) table[byte] = TimesX(table[byte]);
  }
  return table;
}();

#if defined(__x86_64__)
// The CRC instruction takes three cycles but can start every cycle, so three stripes run at once.
constexpr size_t kStripeBytes = 2048;

// What each bit of the register becomes after a stripe of zero bytes.
constexpr std::array<uint32_t, 32> kStripeShift = [] {
  uint32_t power = 1U << 31;
  for (size_t bit = 0; bit < kStripeBytes * 8; ++bit) power = TimesX(power);
  std::array<uint32_t, 32> shifted{};
  for (int bit = 31; bit >= 0; --bit, power = TimesX(power)) shifted[bit] = power;
  return shifted;
}();

TARGET_AVX2 uint32_t SkipStripe(uint32_t crc) {
  uint32_t shifted = 0;
  for (int bit = 0; bit < 32; ++bit) shifted ^= -((crc >> bit) & 1) & kStripeShift[bit];
  return shifted;
}

uint64_t Word(const char* bytes) {
  uint64_t word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

TARGET_AVX2 uint32_t Crc32cHardware(std::string_view bytes, uint32_t previous) {
  uint64_t crc = ~previous;
  for (; bytes.size() >= 3 * kStripeBytes; bytes.remove_prefix(3 * kStripeBytes)) {
    uint64_t second = 0;
    uint64_t third = 0;
    for (const char* at = bytes.data(); at < bytes.data() + kStripeBytes; at += 8) {
      crc = _mm_crc32_u64(crc, Word(at));
      second = _mm_crc32_u64(second, Word(at + kStripeBytes));
      third = _mm_crc32_u64(third, Word(at + 2 * kStripeBytes));
    }
    crc = SkipStripe(SkipStripe(crc) ^ second) ^ third;
  }
  for (; bytes.size() >= 8; bytes.remove_prefix(8)) crc = _mm_crc32_u64(crc, Word(bytes.data()));
  for (const char byte : bytes) crc = _mm_crc32_u8(crc, byte);
  return ~static_cast<uint32_t>(crc);
}
#endif

}  // namespace

uint32_t Crc32cPlain(std::string_view bytes, uint32_t previous) {
  uint32_t crc = ~previous;
  for (const char byte : bytes) crc = (crc >> 8) ^ kByteTable[static_cast<uint8_t>(crc ^ byte)];
  return ~crc;
}

uint32_t Crc32c(std::string_view bytes, uint32_t previous) {
#if defined(__x86_64__)
  if (DetectSimd() >= SimdLevel::kAvx2) return Crc32cHardware(bytes, previous);
#endif
  return Crc32cPlain(bytes, previous);
}

}  // namespace colonnade
