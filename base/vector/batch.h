#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "base/vector/vector.h"

namespace colonnade {

// How many rows an operator works on at once, so that its vectors stay in the CPU's cache.
inline constexpr size_t kBatchRows = 2048;

// Rows, column by column. There may be rows without columns, as for count(*).
struct Batch {
  Batch Slice(size_t offset, size_t count) const;
  Batch Select(const Buffer& selected_rows, size_t count) const;
  Batch Gather(std::span<const uint32_t> selected_rows) const;
  size_t EstimateBytes() const;

  std::vector<Vector> columns;
  size_t rows = 0;
};

// The pieces, at least one, have columns of the same types.
Batch Concatenate(std::span<const Batch> pieces);

}  // namespace colonnade
