#pragma once

#include <cstddef>
#include <cstdint>

namespace colonnade {

// The values are PostgreSQL's type OIDs, and are stored on disk.
enum class TypeId : uint16_t {
  kBoolean = 16,
  kBytea = 17,
  kSingleChar = 18,  // "char", with its quotes: a string of at most one byte.
  kName = 19,        // Text of at most 63 bytes.
  kBigint = 20,
  kSmallint = 21,
  kInt2Vector = 22,  // Like kOidVector, always an array: of smallints, counted from 0.
  kInteger = 23,
  kRegproc = 24,  // base/types/reg.h describes this and the other kReg types.
  kText = 25,
  kOid = 26,  // 32 bits without a sign, held in 64.
  kOidVector = 30,
  kJson = 114,
  kReal = 700,
  kDouble = 701,
  kUnknown = 705,  // A literal or parameter whose type the context has yet to decide. Held as text.
  kChar = 1042,
  kVarchar = 1043,
  kDate = 1082,         // Days since 1970-01-01.
  kTime = 1083,         // Microseconds since midnight.
  kTimestamp = 1114,    // Microseconds since 2000-01-01, which gives PostgreSQL's range.
  kTimestampTz = 1184,  // The same, in UTC.
  kInterval = 1186,
  kNumeric = 1700,
  kRegclass = 2205,
  kRegtype = 2206,
  kRecord = 2249,
  kVoid = 2278,  // An empty string.
  kUuid = 2950,
  kJsonb = 3802,
  kRegnamespace = 4089,
  kRegrole = 4096,
};

// How a vector holds the values of a type; base/types/physical.h has the C++ type of each. Arrays,
// records and jsonb are self-contained byte strings, so that storage and operators need not know
// their insides.
enum class Physical : uint8_t {
  kBool,
  kInt16,
  kInt32,
  kInt64,
  kInt128,
  kFloat,
  kDouble,
  kInterval,
  kNumeric,
  kString,
};

struct Type {
  static constexpr int32_t kMaxNumericDigits = 38;
  static constexpr int32_t kMaxInt64Digits = 18;

  constexpr Type() = default;
  constexpr Type(TypeId type_id) : id(type_id) {}
  // numeric(precision, scale), held as an integer count of 10^-scale. Plain `numeric` has no
  // precision, and each of its values carries a scale of its own.
  static constexpr Type Decimal(int32_t precision, int8_t scale) {
    Type type = TypeId::kNumeric;
    type.precision = precision;
    type.scale = scale;
    return type;
  }

  constexpr bool is(TypeId type_id) const { return id == type_id && !array; }
  constexpr bool is_decimal() const { return is(TypeId::kNumeric) && precision >= 0; }
  constexpr bool is_vector() const { return id == TypeId::kInt2Vector || id == TypeId::kOidVector; }
  constexpr Type element() const {
    if (is_vector()) return id == TypeId::kInt2Vector ? TypeId::kSmallint : TypeId::kOid;
    return WithArray(false);
  }
  constexpr Type WithArray(bool is_array = true) const {
    Type type = *this;
    type.array = is_array;
    return type;
  }
  Physical physical() const;

  friend constexpr bool operator==(Type, Type) = default;

  TypeId id = TypeId::kUnknown;
  bool array = false;  // An array of the type that the other fields describe.
  int8_t scale = 0;
  int32_t precision = -1;  // Digits of a numeric, length of a (var)char, or decimals of a second.
};

size_t WidthOf(Physical physical);

}  // namespace colonnade
