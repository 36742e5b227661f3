#pragma once

#include "catalog/catalog.h"
#include "sql/plan/plan.h"

namespace colonnade::sql::distributed {

// Turns each scan of a rewritten plan to the column group that has all its columns and would read
// or move the fewest rows, if that is fewer than for the table.
void ChooseColumnGroups(Plan& plan, const catalog::Catalog& catalog);

}  // namespace colonnade::sql::distributed
