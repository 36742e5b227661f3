#pragma once

#include <cstdint>
#include <string_view>

#include "base/result.h"
#include "sql/function/function.h"
#include "sql/pg_catalog/directory.h"

// Between OIDs and the names that regclass and its kin show.
namespace colonnade::sql::pg_catalog {

// The OID of what a name means as a value of that reg type. Digits stand for themselves.
Result<uint32_t> LookUp(const Directory& directory, TypeId reg_type, std::string_view text);

// The kernel of casts to an oid or a reg type, and from one to an integer.
Result<Vector> ConvertIdentifier(const Call& call);

}  // namespace colonnade::sql::pg_catalog
