#include "tablet/segment/distinct_sketch.h"

#include <algorithm>
#include <cmath>

namespace colonnade::tablet {

void DistinctSketch::Merge(const DistinctSketch& other) {
  for (size_t i = 0; i < ranks.size(); ++i) ranks[i] = std::max(ranks[i], other.ranks[i]);
}

uint64_t DistinctSketch::Estimate() const {
  const auto registers = static_cast<double>(ranks.size());
  double sum = 0;
  size_t empty = 0;
  for (const uint8_t rank : ranks) {
    sum += 1 / static_cast<double>(uint64_t{1} << std::min<int>(rank, 52));
    empty += rank == 0;
  }
  const double harmonic = 0.7213 / (1 + 1.079 / registers) * registers * registers / sum;
  const bool is_sparse = harmonic < 2.5 * registers && empty > 0;
  return std::llround(is_sparse ? registers * std::log(registers / empty) : harmonic);
}

}  // namespace colonnade::tablet
