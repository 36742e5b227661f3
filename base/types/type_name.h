#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "base/result.h"
#include "base/types/type.h"

namespace colonnade {

inline constexpr int32_t kMaxCharLength = 10'485'760;

// PostgreSQL's spellings of varchar(20)[]:
std::string TypeName(Type type);               // "character varying[]"
std::string TypeNameWithModifiers(Type type);  // "character varying(20)[]"
std::string_view ShortTypeName(Type type);     // "varchar", which also names a cast's column.

// The type with a lower-case name, long or short, whose words are one space apart: "int4",
// "double precision", "timestamp with time zone". A bare "char" or "character" has length 1, while
// "bpchar" has none. Fails with 42704, with 0A000 for a type of PostgreSQL's that is missing here,
// or with 22023 or 42601 for bad modifiers.
Result<Type> FindType(std::string_view name, std::span<const int32_t> modifiers = {});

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
