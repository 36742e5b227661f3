#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "base/callback.h"
#include "base/memory_account.h"
#include "base/result.h"
#include "base/vector/batch.h"
#include "sql/function/function.h"

namespace colonnade::sql::aggregate {

// Unfinished states as plain columns, so that they can be partitioned, sent and spilled like rows.
struct PartialStates {
  Batch rows;
  std::vector<uint32_t> groups;  // The group of each row. Empty if row i is for group i.
};

// The states of one aggregate call, for groups numbered from 0. Used by one thread at a time.
class Accumulator {
 public:
  virtual ~Accumulator() = default;

  virtual void Resize(size_t groups) = 0;  // Only ever to more.
  // `groups` has each row's, or is null if all are in group 0.
  virtual Status Update(const Batch& arguments, const uint32_t* groups) = 0;
  virtual Status Merge(const Batch& partial, const uint32_t* groups) = 0;
  // Adds each source group's state to its target's, pair after pair. Window frames are made so.
  virtual Status Combine(std::span<const uint32_t> targets, std::span<const uint32_t> sources) = 0;

  // Either of these is the last call.
  virtual Result<PartialStates> Export() = 0;
  virtual Result<Vector> Finish(size_t first_group, FunctionContext& context) = 0;

  virtual size_t bytes() const = 0;
};

struct RowSpan {
  friend bool operator==(RowSpan, RowSpan) = default;

  uint32_t begin = 0;
  uint32_t end = 0;
};

// An aggregate that needs all its rows at once makes a value of each span of flat arguments.
struct Reduction {
  const Batch& arguments;
  std::span<const RowSpan> spans;
  Type result_type;
  FunctionContext& context;
  MemoryAccount& memory;  // For the results, which may be much larger than the arguments.
};

// One group's values in order, wherever they are. There is at least one, and none is NULL.
struct SortedValues {
  size_t count = 0;
  Callback<Result<Value>(size_t position)> at;
};

enum class WindowFunction : uint8_t {
  kNone,
  kRowNumber,
  kRank,
  kDenseRank,
  kPercentRank,
  kCumeDist,
  kNtile,
  kLag,
  kLead,
  kFirstValue,
  kLastValue,
  kNthValue,
};

// What the registry holds for an aggregate or window function. `reduce` serves where there is no
// accumulator for the types.
struct Implementation {
  std::unique_ptr<Accumulator> (*accumulate)(const BoundFunction& bound) = nullptr;
  Result<Vector> (*reduce)(const Reduction& reduction) = nullptr;
  // The same as `reduce`, for a function of its last argument's sorted values and its first.
  Result<Value> (*pick)(const SortedValues& values, const Value& direct, Type result) = nullptr;
  WindowFunction window = WindowFunction::kNone;
  bool ordered_set = false;
  bool depends_on_order = false;
};

inline const Implementation& ImplementationOf(const BoundFunction& bound) {
  return *static_cast<const Implementation*>(bound.function->implementation);
}

// Null if the call must be reduced.
inline std::unique_ptr<Accumulator> MakeAccumulator(const BoundFunction& bound) {
  const auto make = ImplementationOf(bound).accumulate;
  return make == nullptr ? nullptr : make(bound);
}

}  // namespace colonnade::sql::aggregate
