#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "base/types/value.h"
#include "base/vector/vector.h"

// Values of one type that are equal in SQL hash alike, as do equal integers of any width. All 64
// bits are well mixed. Hashes pick a row's slot on disk, so they must never change.
namespace colonnade {

inline constexpr uint64_t kNullHash = 0x6A09E667F3BCC908;

inline uint64_t HashInteger(int64_t value) {
  constexpr uint64_t kMultiplier = 0xD6E8FEB86659FD93;
  auto bits = static_cast<uint64_t>(value);
  bits = (bits ^ (bits >> 32)) * kMultiplier;
  bits = (bits ^ (bits >> 32)) * kMultiplier;
  return bits ^ (bits >> 32);
}
uint64_t HashString(std::string_view bytes);
uint64_t HashValue(const Value& value);

inline uint64_t CombineHashes(uint64_t so_far, uint64_t next) {
  return ((so_far ^ (so_far >> 29)) * 0x9E3779B97F4A7C15) ^ next;
}

// `hashes` has room for every row.
void HashVector(const Vector& vector, uint64_t* hashes);
// The first column's hashes, combined with those of each further one. Zero if there is none.
void HashColumns(std::span<const Vector> columns, size_t rows, uint64_t* hashes);

}  // namespace colonnade
