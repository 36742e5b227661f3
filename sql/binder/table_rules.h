#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "base/result.h"
#include "catalog/table.h"
#include "sql/plan/plan.h"
#include "sql/statement.h"

// What a table asks of new rows, for INSERT and for loads.
namespace colonnade::sql {

// Of the column's type, and a NULL constant if it has no default. It uses no columns.
Result<ExprPtr> BindDefault(const catalog::Column& column, const BindContext& context);

// The table's CHECK constraints over `columns`, which has a symbol for each of the table's. A row
// fails where a condition is false.
Result<std::vector<op::Check::Constraint>> BindChecks(const catalog::Table& table,
                                                      const Symbols& columns,
                                                      const BindContext& context);

// Whether a row of `columns` belongs in the partition. It is never NULL.
ExprPtr InPartition(const catalog::Table& table, const catalog::Partition& partition,
                    const Symbols& columns);

inline op::Check::Constraint BoundsCheck(const catalog::Table& table,
                                         const catalog::Partition& partition,
                                         const Symbols& columns) {
  return {InPartition(table, partition, columns),
          Error(sqlstate::kCheckViolation, "new row for partition \"{}\" is outside its bounds",
                partition.name)};
}

Error NotNullViolation(const catalog::Table& table, const catalog::Column& column);

}  // namespace colonnade::sql
