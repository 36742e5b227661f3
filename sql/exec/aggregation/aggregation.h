#pragma once

#include <memory>
#include <vector>

#include "sql/exec/aggregation/call.h"
#include "sql/exec/flow/pipeline.h"

namespace colonnade::sql::exec {

struct AggregationSpec {
  std::vector<Type> key_types;            // The keys are the first columns of the input.
  std::vector<std::vector<size_t>> sets;  // The keys of each grouping set. At least one set.
  std::vector<AggregateCall> calls;
  bool yields_set_number = false;
  bool yields_states = false;  // The columns of each call's partial state, in place of its result.
};

// Each worker aggregates into a table of its own. A table that outgrows the cache is emptied into
// partitions by hash, and each partition is then merged as one morsel of the source. A source
// yields all the keys, the calls, and perhaps the number of its set. Partitions that outgrow memory
// move to the disk.
struct Aggregation {
  std::shared_ptr<Sink> sink;
  std::vector<std::shared_ptr<Source>> sources;  // One for each set.
};

Aggregation MakeAggregation(AggregationSpec spec, Environment& environment);

}  // namespace colonnade::sql::exec
