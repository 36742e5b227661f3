#pragma once

#include "sql/execute.h"
#include "sql/plan/plan.h"

namespace colonnade::sql {

// The rows that the scan reads on this node.
inline const tablet::TableSnapshot& SnapshotOf(const op::Scan& scan, const QueryContext& context) {
  if (scan.share) return context.shares[*scan.share];
  return scan.as_of == 0 ? context.tables.at(scan.table)
                         : context.past_tables.at({scan.table, scan.as_of});
}

}  // namespace colonnade::sql
