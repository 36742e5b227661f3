#pragma once

#include <memory>

#include "sql/exec/join/probe.h"

// A join whose table is on disk. The probe rows are dealt into the same partitions, and each pair
// of partitions is joined as one morsel. A pair that is still too large is dealt again. If that
// does not help, as when most rows have one key, the probe rows pass one piece of the table after
// another.
namespace colonnade::sql::exec {

// It yields nothing.
std::unique_ptr<Operator> MakeSpillingProbe(const JoinSpec& spec, FunctionContext& functions);
// For after all probes. It yields the whole of the join.
std::unique_ptr<Source> MakeSpilledJoin(const JoinSpec& spec);

}  // namespace colonnade::sql::exec
