#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/types/type.h"
#include "sql/function/function.h"

// What pg_catalog says of the types and functions that are built in.
namespace colonnade::sql::pg_catalog {

bool IsPassedByValue(Type type);
char StorageOf(Type type);
uint32_t CollationOf(Type type);

// A row of pg_proc.
struct Routine {
  uint32_t oid = 0;
  std::string name;
  const Function* function = nullptr;  // Null for one that reads or writes a type's values.
};

std::span<const Routine> AllRoutines();
const Routine* FindRoutine(int64_t oid);  // Null if there is none.

// The name of any type that pg_type lists, as format_type gives it. Empty for an unknown OID.
std::string FormatType(int64_t oid, std::optional<int32_t> modifier = std::nullopt);
uint32_t PatternOid(const TypePattern& pattern);

}  // namespace colonnade::sql::pg_catalog
