#pragma once

#include <memory>
#include <vector>

#include "sql/exec/flow/pipeline.h"
#include "sql/plan/plan.h"

// The operators that need nothing but their input, whose columns `layout` names.
namespace colonnade::sql::exec {

// Yields a column for each expression, and no others.
OperatorFactory MakeProjection(std::vector<ExprPtr> exprs, Symbols layout);
OperatorFactory MakeFilter(std::vector<ExprPtr> conditions, Symbols layout);
OperatorFactory MakeCheck(op::Check check, Symbols layout);
// Adds the calls' columns, and last the ordinality.
OperatorFactory MakeExpansion(op::Expand expand, Symbols layout);
OperatorFactory MakeRowCounter(Profile& profile);

struct Sampling {
  double share = 0;
  bool whole_blocks = false;
  uint64_t seed = 0;
  // The source's last two columns are each row's tablet and id, and are dropped. The sample is then
  // the same on every node and after every merge.
  bool by_address = false;
};
// Keeps each row, or each block of rows, by a draw that depends only on the seed and on its place.
std::shared_ptr<Source> MakeSampledSource(std::shared_ptr<Source> source, Sampling sampling);

}  // namespace colonnade::sql::exec
