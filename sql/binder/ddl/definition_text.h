#pragma once

#include <string>

#include "catalog/catalog.h"

namespace colonnade::sql {

// The statements that make the table, view or sequence again as it is, but for its rows.
std::string DefinitionText(const catalog::Object& relation, const catalog::Catalog& catalog);
// One statement, without its semicolon.
std::string PartitionText(const catalog::Object& table, const catalog::Partition& partition,
                          const catalog::Catalog& catalog);

}  // namespace colonnade::sql
