#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "base/buffer.h"
#include "base/vector/vector.h"

namespace colonnade::tablet {

// What is known of some rows of a column without reading them. The default stands for no rows.
struct Zone {
  bool has_values() const { return nulls < rows; }
  void Merge(const Zone& other, Type type);

  uint64_t rows = 0;
  uint64_t nulls = 0;
  // The least and greatest value in SQL's order, as in Value::bytes(). Absent if long or unordered.
  std::optional<std::string> min;
  std::optional<std::string> max;
};

struct Summary {
  std::span<const uint64_t> hash_span() const {
    return {hashes.as<uint64_t>(), hashes.size() / sizeof(uint64_t)};
  }

  Zone zone;
  Buffer hashes;  // A uint64_t for each distinct value, perhaps repeated.
};

// `column` is flat. If its distinct values are at hand, they save looking at each row.
Summary Summarize(const Vector& column, const std::optional<Vector>& distinct = std::nullopt);

}  // namespace colonnade::tablet
