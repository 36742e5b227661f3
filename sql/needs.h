#pragma once

#include <string_view>
#include <vector>

#include "base/result.h"
#include "catalog/catalog.h"
#include "sql/statement.h"

namespace colonnade::sql {

// All that a bound statement requires of the role: what the binder listed, and what follows from
// its command and its changes. A kind of either that is not known here requires an administrator.
// It fails at once for what depends on the role's attributes.
Result<std::vector<catalog::Need>> NeedsOf(const Statement& statement,
                                           const catalog::Catalog& catalog,
                                           const catalog::Role& role);

// Adds the changes that give the statement's new objects to the role.
void AddOwners(Statement& statement, const catalog::Catalog& catalog, std::string_view role);

}  // namespace colonnade::sql
