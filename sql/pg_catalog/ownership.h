#pragma once

#include <string_view>

#include "catalog/privileges.h"
#include "sql/pg_catalog/directory.h"
#include "sql/pg_catalog/rows.h"

namespace colonnade::sql::pg_catalog {

inline Cell OwnerCell(std::string_view column, const Directory& directory,
                      const catalog::Object& object) {
  return {column, Raw(catalog::OwnerOf(directory.catalog(), object))};
}

// NULL while the object has the grants that it started with.
inline Cell AclCell(std::string_view column, const Directory& directory,
                    const catalog::Object& object) {
  const catalog::Access& roles = directory.catalog().access;
  const auto access = catalog::AccessOf(directory.catalog(), object);
  Cell::Texts items = catalog::AclItems(roles, access->grants);
  const bool changed =
      items != catalog::AclItems(
                   roles, catalog::BuiltInGrants(catalog::SecurableOf(object.kind), access->owner));
  return Cell(column, std::move(items)).If(changed);
}

}  // namespace colonnade::sql::pg_catalog
