#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

namespace colonnade::tablet {

// A HyperLogLog: counts distinct hashes, with a standard error of about 5%.
struct DistinctSketch {
  static constexpr int kIndexBits = 9;

  void Add(uint64_t hash) {
    // The low bits choose the register, as a tablet's rows share their key hashes' high ones.
    const uint64_t rest = hash >> kIndexBits | uint64_t{1} << (64 - kIndexBits);
    const uint8_t rank = std::countr_zero(rest) + 1;
    uint8_t& best = ranks[hash % ranks.size()];
    if (rank > best) best = rank;
  }
  void Merge(const DistinctSketch& other);
  uint64_t Estimate() const;

  std::array<uint8_t, size_t{1} << kIndexBits> ranks = {};
};

}  // namespace colonnade::tablet
