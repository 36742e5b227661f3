#pragma once

#include "base/result.h"
#include "catalog/table.h"

namespace colonnade::catalog {

// Puts the partitions in their order, and fails unless the definition is one that the rest of the
// program can rely on.
Status Normalize(Table& table);

}  // namespace colonnade::catalog
