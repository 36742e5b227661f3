#pragma once

#include <cstdint>
#include <vector>

namespace colonnade::sql::exec {

// What one operation did on one node.
struct Measure {
  uint64_t rows = 0;
  uint64_t bytes = 0;
  int64_t nanoseconds = 0;
};

using Measures = std::vector<Measure>;

}  // namespace colonnade::sql::exec
