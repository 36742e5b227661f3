#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "base/ids.h"
#include "base/types/value.h"
#include "base/vector/vector.h"

namespace colonnade::tablet {

struct Bound {
  Value value;
  bool inclusive = true;
};

// Any other test of a single value that cannot fail, such as LIKE or a join's Bloom filter. A scan
// runs it once on a dictionary instead of on every row. Called from any thread.
class ValueTest {
 public:
  virtual ~ValueTest() = default;
  // Sets passes[i] to 1 or 0 for each row of `values`, which may have any shape and hold NULLs.
  virtual void Run(const Vector& values, uint8_t* passes) const = 0;
};

// A condition on one column, with SQL's meaning: a comparison with NULL keeps no row. Constants
// have the column's physical type and, for a decimal, its scale.
struct ColumnFilter {
  enum class Kind : uint8_t { kRange, kIn, kNotIn, kIsNull, kIsNotNull, kTest };

  static ColumnFilter Range(ColumnId column, std::optional<Bound> lower,
                            std::optional<Bound> upper) {
    return {.column = column, .lower = std::move(lower), .upper = std::move(upper)};
  }
  static ColumnFilter In(ColumnId column, std::vector<Value> values) {  // Also `=`.
    return {.column = column, .kind = Kind::kIn, .values = std::move(values)};
  }
  static ColumnFilter NotIn(ColumnId column, std::vector<Value> values) {  // Also `<>`.
    return {.column = column, .kind = Kind::kNotIn, .values = std::move(values)};
  }
  static ColumnFilter IsNull(ColumnId column) { return {.column = column, .kind = Kind::kIsNull}; }
  static ColumnFilter IsNotNull(ColumnId column) {
    return {.column = column, .kind = Kind::kIsNotNull};
  }
  static ColumnFilter Test(ColumnId column, std::shared_ptr<const ValueTest> test) {
    return {.column = column, .kind = Kind::kTest, .test = std::move(test)};
  }

  ColumnId column{};
  Kind kind = Kind::kRange;
  std::optional<Bound> lower;
  std::optional<Bound> upper;
  std::vector<Value> values;
  std::shared_ptr<const ValueTest> test;
};

}  // namespace colonnade::tablet
