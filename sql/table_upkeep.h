#pragma once

#include <cstdint>

#include "base/ids.h"
#include "base/result.h"
#include "catalog/catalog.h"
#include "sql/statement.h"

// The changes that tables need without anyone asking.
namespace colonnade::sql {

// Whether its tablets have outgrown `tablet_split_size`, and may be split.
bool NeedsSplit(const catalog::Table& table, const catalog::Catalog& catalog);
// For such a table. It splits one partition, or all of those that lie together.
Result<Statement> BindSplit(ObjectId table, const BindContext& context);

// Drops the partitions whose retention has passed, if any has.
Result<Statement> BindExpiry(ObjectId table, int64_t now_micros, const BindContext& context);

}  // namespace colonnade::sql
