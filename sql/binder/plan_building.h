#pragma once

#include <cstddef>
#include <vector>

#include "base/result.h"
#include "sql/binder/scope.h"
#include "sql/plan/plan.h"
#include "sql/result_column.h"

namespace colonnade::sql {

// A query with its result's columns. Each is a column of the plan, or else a constant whose type
// may still be unknown, for UNION or INSERT to decide.
struct BoundQuery {
  Symbols symbols() const;  // Once every column is one of the plan's.

  Plan plan;
  NamedValues columns;
};

// Makes each result column a column of the plan, and no two the same one.
void Materialize(BoundQuery& query, SymbolTable& symbols);
// Gives the columns new symbols that stand for nothing yet, and returns those.
Symbols Renew(NamedValues& columns, SymbolTable& symbols);
// Keeps one of each set of equal rows.
void RemoveDuplicates(BoundQuery& query, SymbolTable& symbols);
// A query whose rows are these values.
BoundQuery ConstantRows(const std::vector<ResultColumn>& columns,
                        const std::vector<std::vector<Value>>& rows, SymbolTable& symbols);

Error PlanTooDeep();
// Refuses a plan that has grown too deep along its first inputs, before it can overflow the stack.
Status CheckSpine(const Plan& plan);

}  // namespace colonnade::sql
