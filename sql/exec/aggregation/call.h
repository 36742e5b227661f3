#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "base/vector/key_encoding.h"
#include "sql/aggregate/accumulator.h"

namespace colonnade::sql::exec {

// An aggregate call on columns of a batch.
struct AggregateCall {
  std::shared_ptr<const BoundFunction> function;
  std::vector<size_t> inputs;  // The arguments, then a sort key for each of `orders`.
  std::vector<Type> input_types;
  std::vector<KeyOrder> orders;
  std::optional<size_t> filter;
  bool distinct = false;
  bool takes_states = false;  // The inputs are partial states, to be merged.
};

// Its Update takes the call's inputs. With DISTINCT, or for a function that needs all its rows, the
// state is the rows themselves. What the results take stays charged to `result_memory`.
std::unique_ptr<aggregate::Accumulator> MakeAccumulator(const AggregateCall& call,
                                                        MemoryAccount& result_memory);

}  // namespace colonnade::sql::exec
