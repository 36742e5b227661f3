#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

#include "tablet/encoding/bytes.h"

// Reads numbers of up to eight characters and a sign without a branch that depends on their length.
// The text lies in a Buffer, whose padding is read.
namespace colonnade::sql::load {

struct ShortNumber {
  int64_t value() const { return negative ? -int64_t{digits} : digits; }

  bool valid = false;
  bool negative = false;
  uint32_t digits = 0;    // All of them, as if there were no decimal mark.
  uint32_t decimals = 0;  // How many follow the mark.
};

// The lowest `count` bytes of the word are the characters.
inline ShortNumber ReadDigits(uint64_t word, size_t count, bool negative) {
  constexpr uint64_t kEachByte = 0x0101010101010101;
  uint64_t digits = (word ^ kEachByte * '0') << ((64 - 8 * count) & 63);
  const bool valid =
      (count - 1 < 8) & ((((digits + kEachByte * 0x76) | digits) & kEachByte * 0x80) == 0);
  // Neighbours are joined into twos, fours and eights.
  digits = (digits * (10 << 8 | 1)) >> 8 & 0x00FF00FF00FF00FF;
  digits = (digits * (100 << 16 | 1)) >> 16 & 0x0000FFFF0000FFFF;
  digits = (digits * (uint64_t{10'000} << 32 | 1)) >> 32;
  return {valid, negative, static_cast<uint32_t>(digits)};
}

inline ShortNumber ReadShortInteger(const char* text, size_t size) {
  const bool negative = text[0] == '-';
  return ReadDigits(tablet::LoadUnaligned<uint64_t>(text + negative), size - negative, negative);
}

inline ShortNumber ReadShortDecimal(const char* text, size_t size, char mark) {
  constexpr uint64_t kEachByte = 0x0101010101010101;
  const bool negative = text[0] == '-';
  const size_t count = size - negative;
  const auto word = tablet::LoadUnaligned<uint64_t>(text + negative);
  const uint64_t zero_at_mark = word ^ kEachByte * static_cast<uint8_t>(mark);
  const uint64_t marks = (zero_at_mark - kEachByte) & ~zero_at_mark & kEachByte * 0x80;
  const size_t whole = std::countr_zero(marks) / 8;
  if (whole >= count || count > 8) return ReadDigits(word, count, negative);
  const uint64_t before_mark = (uint64_t{1} << 8 * whole) - 1;
  ShortNumber number =
      ReadDigits((word & before_mark) | (word >> 8 & ~before_mark), count - 1, negative);
  number.decimals = count - 1 - whole;
  return number;
}

}  // namespace colonnade::sql::load
