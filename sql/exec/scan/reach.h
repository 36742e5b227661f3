#pragma once

#include <string>

#include "catalog/table.h"
#include "sql/plan/plan.h"

namespace colonnade::sql::exec {

// For EXPLAIN: the tablets and partitions that the scan's conditions leave, and the key that it
// looks rows up by. Empty if it reads all of the table, unless the tablets are to be counted
// anyway.
std::string DescribeReach(const op::Scan& scan, const catalog::Table& table, bool counts_tablets);

}  // namespace colonnade::sql::exec
