#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/types/type.h"

namespace colonnade {

inline constexpr int32_t kMaxCharLength = 10'485'760;
inline constexpr size_t kMaxNameTypeBytes = 63;

// PostgreSQL's spellings of varchar(20)[]:
std::string TypeName(Type type);               // "character varying[]"
std::string TypeNameWithModifiers(Type type);  // "character varying(20)[]"
std::string_view ShortTypeName(Type type);     // "varchar", which also names a cast's column.

// The type with a lower-case name, long or short, whose words are one space apart: "int4",
// "double precision", "timestamp with time zone". A bare "char" or "character" has length 1, while
// "bpchar" has none; the type "char" has its quotes in its name. Fails with 42704, with 0A000 for a
// type of PostgreSQL's that is missing here, or with 22023 or 42601 for bad modifiers.
Result<Type> FindType(std::string_view name, std::span<const int32_t> modifiers = {});

// PostgreSQL's OID of the type or of its array type, and its encoding of the modifiers (or -1).
uint32_t OidOf(Type type);
int32_t ModifierOf(Type type);
std::optional<Type> TypeWithOid(uint32_t oid, int32_t modifier = -1);
// The bytes of PostgreSQL's own representation, or -1 if they vary.
int16_t LengthOf(Type type);
// Every type, without modifiers, and each followed by its array type if it has one.
std::vector<Type> AllTypes();

// Whether a table may have a column of the type, as far as those of pg_catalog go.
bool IsStorable(Type type);

constexpr Type WithoutModifiers(Type type) { return Type(type.id).WithArray(type.array); }

// The groups within which PostgreSQL converts implicitly.
enum class TypeCategory : uint8_t {
  kArray,
  kBoolean,
  kDateTime,
  kNumber,
  kOther,
  kString,
  kTimespan,
  kUnknown,
};
TypeCategory CategoryOf(Type type);
// Whether it is the type of its category that an open choice falls on.
bool IsPreferred(Type type);

constexpr bool IsInteger(Type type) {
  return type.is(TypeId::kSmallint) || type.is(TypeId::kInteger) || type.is(TypeId::kBigint);
}
constexpr bool IsFloat(Type type) { return type.is(TypeId::kReal) || type.is(TypeId::kDouble); }

}  // namespace colonnade
