#pragma once

#include <memory>
#include <span>

#include "base/result.h"
#include "base/vector/batch.h"
#include "sql/exec/rows/selection.h"
#include "sql/function/function.h"
#include "sql/plan/expr.h"

namespace colonnade::sql::exec {

// Computes expressions a batch at a time, for one thread. What they have in common is computed
// once. A branch of CASE, COALESCE, AND or OR sees only the rows that reach it. A part that depends
// on one dictionary column is computed once for each entry, unless some entry makes it fail.
class Evaluator {
 public:
  // `layout` names the columns of the input.
  Evaluator(std::span<const ExprPtr> exprs, const Symbols& layout, FunctionContext& functions);
  ~Evaluator();

  // A column for each expression.
  Result<Batch> Evaluate(const Batch& input);
  // The rows for which all are true. Each sees only the rows that passed those before it.
  Result<Selection> Select(const Batch& input);

 private:
  class Program;
  std::unique_ptr<Program> program_;
};

// Of an expression without columns.
Result<Value> EvaluateScalar(const ExprPtr& expr, FunctionContext& functions);

}  // namespace colonnade::sql::exec
