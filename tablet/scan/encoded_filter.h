#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "tablet/encoding/chunk.h"
#include "tablet/scan/predicate.h"

namespace colonnade::tablet {

// A predicate applied to a chunk's packed integers, dictionary codes and NULL flags, without making
// vectors. It must not outlive the chunk.
class EncodedFilter {
 public:
  EncodedFilter(const Predicate& predicate, const Chunk& chunk);

  // If not, it admits rows that fail, so the predicate must still see those that are left.
  bool is_exact() const { return is_exact_; }
  // Clears keep[row] for rows that fail, unless the verdict is kNone or kAll.
  Verdict Apply(size_t block, uint8_t* keep) const;

 private:
  struct RangeTest {
    const PackedInts* ints = nullptr;
    IntegerBounds range;
  };

  void TestDictionary(const Predicate& predicate);

  const Chunk* chunk_;
  std::vector<RangeTest> tests_;
  std::vector<uint8_t> passing_codes_;  // Empty unless they are scattered.
  bool is_exact_ = false;
};

}  // namespace colonnade::tablet
