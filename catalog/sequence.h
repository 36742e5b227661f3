#pragma once

#include <cstdint>
#include <limits>

#include "base/ids.h"
#include "base/types/type.h"

namespace colonnade::catalog {

struct Sequence {
  Type type = TypeId::kBigint;
  int64_t start = 1;
  int64_t increment = 1;
  int64_t least = 1;
  int64_t most = std::numeric_limits<int64_t>::max();
  int64_t cache = 1;
  bool cycle = false;
  ObjectId owner_table{};  // If not zero, it is dropped with this table or its column.
  ColumnId owner_column{};

  int64_t last_value = 1;  // The last that any node has reserved, or the next if not is_called.
  bool is_called = false;
  uint64_t revision = 1;    // Rises with every change.
  uint64_t generation = 1;  // Rises when the values that nodes have reserved become void.
};

}  // namespace colonnade::catalog
