#pragma once

#include <span>
#include <string>
#include <string_view>

#include "base/result.h"
#include "catalog/catalog.h"
#include "node/cluster/rows.h"

// What users who are not administrators see of the schema `system`: all of a few tables; of one
// with the column user_name, their own rows; of one with table_name, those of the tables on which
// they have any privilege; and nothing else, so that a new table is closed until it is decided.
namespace colonnade::node {

// kInsufficientPrivilege if one is closed to them. Names that are not of that schema pass.
Status CheckSystemTables(std::span<const std::string> names);

void KeepVisibleRows(const catalog::Catalog& catalog, std::string_view role, std::string_view table,
                     Rows& rows);

}  // namespace colonnade::node
