#include "sql/plan/plan.h"

namespace colonnade::sql {

Plan MakePlan(Operation operation) { return {std::move(operation)}; }

Plan MakePlan(Operation operation, Plan input) {
  Plan plan = MakePlan(std::move(operation));
  plan.inputs.push_back(std::move(input));
  return plan;
}

Plan MakePlan(Operation operation, Plan left, Plan right) {
  Plan plan = MakePlan(std::move(operation), std::move(left));
  plan.inputs.push_back(std::move(right));
  return plan;
}

Plan SingleRow() { return MakePlan(op::Values{.ready = {.rows = 1}}); }

}  // namespace colonnade::sql
