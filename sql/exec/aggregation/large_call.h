#pragma once

#include <memory>
#include <optional>

#include "sql/exec/aggregation/call.h"
#include "sql/exec/sort/external_sort.h"
#include "sql/exec/spill/numbered_rows.h"

namespace colonnade::sql::exec {

// A DISTINCT or ordered-set call for one group whose rows do not fit in memory. They are sorted on
// disk, and then added up or picked by their position.
class LargeCall {
 public:
  // Not if the result is as large as the rows, as that of string_agg is.
  static bool Suits(const AggregateCall& call);
  // The call's inputs follow so many `keys` in the rows.
  LargeCall(const AggregateCall& call, StoredBatches rows, size_t keys, Environment& environment);

  // A bounded part of the work. The last gives the result.
  Result<std::optional<Value>> Step(FunctionContext& functions);

 private:
  Status Take(const Batch& arguments);
  Result<Value> Finish(FunctionContext& functions);

  const AggregateCall& call_;
  const size_t keys_;
  ExternalSort sorted_;
  const std::unique_ptr<aggregate::Accumulator> accumulator_;  // If null, the next two serve.
  NumberedRows values_;
  Value direct_;
};

}  // namespace colonnade::sql::exec
