#pragma once

#include <cstdint>

#include "base/ids.h"

namespace colonnade::sql::pg_catalog {

// What is built in lies below the first of these, and has PostgreSQL's own OID if it has a fixed
// one there. The catalog's objects follow, and then the indexes and constraints of its tables.
inline constexpr uint32_t kFirstObjectOid = 16384;
inline constexpr uint32_t kFirstMemberOid = uint32_t{1} << 30;

inline constexpr uint32_t kCatalogSchemaOid = 11;
inline constexpr uint32_t kInformationSchemaOid = 13000;
inline constexpr uint32_t kFirstViewOid = 13001;
inline constexpr uint32_t kFirstFunctionOid = 5000;

inline constexpr uint32_t kPgClassOid = 1259;
inline constexpr uint32_t kPgConstraintOid = 2606;
inline constexpr uint32_t kPgDatabaseOid = 1262;
inline constexpr uint32_t kPgNamespaceOid = 2615;
inline constexpr uint32_t kPgProcOid = 1255;

inline constexpr uint32_t kHeapOid = 2;
inline constexpr uint32_t kBtreeOid = 403;
inline constexpr uint32_t kDefaultCollationOid = 100;
inline constexpr int32_t kUtf8Encoding = 6;

constexpr uint32_t ObjectOid(ObjectId id) {
  return id == ObjectId{} ? 0 : static_cast<uint32_t>(kFirstObjectOid + Raw(id));
}

}  // namespace colonnade::sql::pg_catalog
