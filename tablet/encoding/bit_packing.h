#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

#include "tablet/encoding/bytes.h"

// Unsigned integers of one width, laid end to end from the lowest bit of the first byte. Packed
// bytes lie in a Buffer, whose padding these functions read and write.
namespace colonnade::tablet {

// Up to this width, one eight-byte load holds any value. The only greater width is 64.
inline constexpr unsigned kMaxPartialWidth = 56;

constexpr bool IsPackingWidth(unsigned width) { return width <= kMaxPartialWidth || width == 64; }
constexpr unsigned PackingWidth(uint64_t largest) {
  const unsigned width = std::bit_width(largest);
  return width <= kMaxPartialWidth ? width : 64;
}
constexpr size_t PackedBytes(size_t count, unsigned width) { return (count * width + 7) / 8; }

void PackBits(const uint64_t* values, size_t count, unsigned width, char* out);

inline uint64_t UnpackOne(const char* packed, size_t index, unsigned width) {
  const size_t bit = index * width;
  const uint64_t mask = width == 64 ? ~uint64_t{0} : (uint64_t{1} << width) - 1;
  return LoadUnaligned<uint64_t>(packed + bit / 8) >> (bit % 8) & mask;
}

// For widths up to 32. `out` has room for `count` rounded up to a multiple of 8.
void UnpackBits(const char* packed, size_t count, unsigned width, uint32_t* out);

}  // namespace colonnade::tablet
