#include "sql/load/parquet/meanings.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <span>

#include "base/ids.h"
#include "base/types/binary_text.h"
#include "base/types/calendar.h"
#include "base/types/json.h"
#include "base/types/numeric.h"
#include "base/types/type_name.h"
#include "base/types/utf8.h"
#include "tablet/encoding/bytes.h"

namespace colonnade::sql::parquet {
namespace {

using tablet::LoadUnaligned;

// `convert(from, to)` is false for a value that the type cannot hold.
template <typename From, typename To, typename Convert>
Result<Vector> Map(const Vector& stored, Type type, Convert convert) {
  Vector result = Vector::Allocate(type, stored.size());
  const From* from = stored.values<From>();
  To* to = result.mutable_values<To>();
  bool all_fit = true;
  for (size_t i = 0, count = stored.size(); i < count; ++i) all_fit &= convert(from[i], to[i]);
  if (all_fit) return result;
  return Error(CategoryOf(type) == TypeCategory::kDateTime ? sqlstate::kDatetimeOverflow
                                                           : sqlstate::kNumericOutOfRange,
               "a value is out of range for type {}", TypeNameWithModifiers(type));
}

// The same for stored integers of either width.
template <typename To, typename Convert>
Result<Vector> MapIntegers(const Vector& stored, Type type, Convert convert) {
  return stored.type().is(TypeId::kInteger) ? Map<int32_t, To>(stored, type, convert)
                                            : Map<int64_t, To>(stored, type, convert);
}

Int128 ToMicros(int64_t value, TimeUnit unit) {
  if (unit == TimeUnit::kMillis) return Int128{value} * 1000;
  return unit == TimeUnit::kMicros ? value
                                   : FloorDivide(value, 1000) + (FloorModulo(value, 1000) >= 500);
}

bool ToTimestamp(Int128 micros_since_1970, int64_t& out) {
  const Int128 micros = micros_since_1970 - kTimestampEpochMicros;
  out = micros;
  return micros >= kTimestampBegin && micros < kTimestampEnd;
}

// Writers that have infinities store them as the largest number and its negative.
template <typename T>
bool ToInfinity(T value, T& out) {
  out = value > 0 ? kInfinity<T> : kMinusInfinity<T>;
  return value == kInfinity<T> || value <= -kInfinity<T>;
}

// Two's complement, highest byte first.
std::optional<Int128> FromBigEndian(std::string_view bytes) {
  Int128 value = !bytes.empty() && (bytes[0] & 0x80) != 0 ? -1 : 0;
  for (const uint8_t byte : bytes) {
    if (__builtin_mul_overflow(value, 256, &value)) return std::nullopt;
    value |= byte;
  }
  return value;
}

template <typename To>
Result<Vector> ToDecimals(const Vector& stored, Type type) {
  const auto convert = [=](Int128 value, To& out) {
    out = value;
    return FitsDigits(value, type.precision);
  };
  if (!stored.type().is(TypeId::kBytea)) return MapIntegers<To>(stored, type, convert);
  return Map<StringRef, To>(stored, type, [=](const StringRef& bytes, To& out) {
    const std::optional<Int128> value = FromBigEndian(bytes.view());
    return value && convert(*value, out);
  });
}

float FromHalf(uint16_t bits) {
  const int exponent = bits >> 10 & 31;
  const int fraction = bits & 1023;
  float size = std::ldexp(exponent == 0 ? fraction : fraction + 1024, std::max(exponent, 1) - 25);
  if (exponent == 31) size = fraction == 0 ? INFINITY : NAN;
  return bits >> 15 != 0 && !std::isnan(size) ? -size : size;
}

Result<Vector> ToText(const Vector& stored, Type type) {
  for (const StringRef& text : std::span(stored.values<StringRef>(), stored.size())) {
    TRY(ValidateUtf8(text.view()));
  }
  return stored.WithType(type);
}

Result<Vector> ToJson(const Vector& stored) {
  for (const StringRef& text : std::span(stored.values<StringRef>(), stored.size())) {
    TRY(ValidateJson(text.view()));
  }
  return stored.WithType(TypeId::kJson);
}

// Nothing if the meaning does not suit the way the values are stored.
std::optional<Type> MeantType(const Field& leaf) {
  using enum TypeId;
  const auto type_if = [](bool suits, Type type) {
    return suits ? std::optional(type) : std::nullopt;
  };
  const auto is_fixed = [&](size_t size) {
    return leaf.storage == Storage::kFixedBytes && leaf.fixed_bytes == size;
  };
  const bool is_int32 = leaf.storage == Storage::kInt32;
  const bool is_int64 = leaf.storage == Storage::kInt64;
  const bool is_bytes = leaf.storage >= Storage::kBytes;
  constexpr TypeId kPlainTypes[] = {kBoolean, kInteger, kBigint, kTimestamp,
                                    kReal,    kDouble,  kBytea,  kBytea};
  switch (leaf.meaning) {
    case Meaning::kNone:
      return kPlainTypes[Raw(*leaf.storage)];
    case Meaning::kAlwaysNull:  // Text goes into a column of any type.
      return kText;
    case Meaning::kText:
      return type_if(is_bytes, kText);
    case Meaning::kJson:
      return type_if(is_bytes, kJson);
    case Meaning::kDate:
      return type_if(is_int32, kDate);
    case Meaning::kTime:
      return type_if(is_int32 || is_int64, kTime);
    case Meaning::kTimestamp:
      return type_if(is_int64, kTimestamp);
    case Meaning::kUtcTimestamp:
      return type_if(is_int64, kTimestampTz);
    case Meaning::kUnsigned:
      return type_if(is_int32 || is_int64, is_int32 ? kBigint : Type::Decimal(20, 0));
    case Meaning::kUuid:
      return type_if(is_fixed(16), kUuid);
    case Meaning::kInterval:
      return type_if(is_fixed(12), kInterval);
    case Meaning::kHalfFloat:
      return type_if(is_fixed(2), kReal);
    case Meaning::kDecimal:
      return type_if((is_int32 || is_int64 || is_bytes) && leaf.precision > 0 && leaf.scale >= 0 &&
                         leaf.scale <= leaf.precision,
                     Type::Decimal(leaf.precision, leaf.scale));
    default:
      return std::nullopt;
  }
}

}  // namespace

Result<Type> TypeOfLeaf(const Field& leaf) {
  if (leaf.meaning == Meaning::kDecimal && leaf.precision > Type::kMaxNumericDigits) {
    return Error(sqlstate::kFeatureNotSupported,
                 "Parquet field \"{}\" has decimals of more than {} digits", leaf.name,
                 Type::kMaxNumericDigits);
  }
  if (leaf.unit == TimeUnit::kUnknown) {
    return Error(sqlstate::kFeatureNotSupported, "Parquet field \"{}\" has an unknown unit of time",
                 leaf.name);
  }
  if (const std::optional<Type> type = MeantType(leaf)) return *type;
  return Damaged(fmt::format("the type of field \"{}\"", leaf.name));
}

Result<Vector> Interpret(const Field& leaf, const Vector& stored) {
  const Type type = TRY(TypeOfLeaf(leaf));
  const TimeUnit unit = leaf.unit;
  switch (leaf.meaning) {
    case Meaning::kAlwaysNull:
      if (stored.size() > 0) return Damaged("values in a field of NULLs");
      return Vector::Allocate(type, 0);
    case Meaning::kText:
      return ToText(stored, type);
    case Meaning::kJson:
      return ToJson(TRY(ToText(stored, type)));
    case Meaning::kUuid:
      return Map<StringRef, Int128>(stored, type, [](const StringRef& bytes, Int128& out) {
        out = UuidFromBits(*FromBigEndian(bytes.view()));
        return true;
      });
    case Meaning::kDecimal:
      return type.physical() == Physical::kInt64 ? ToDecimals<int64_t>(stored, type)
                                                 : ToDecimals<Int128>(stored, type);
    case Meaning::kUnsigned: {
      const auto widen = [](auto value, auto& out) { return (out = value) >= 0; };
      return type.is_decimal() ? Map<uint64_t, Int128>(stored, type, widen)
                               : Map<uint32_t, int64_t>(stored, type, widen);
    }
    case Meaning::kDate:
      return Map<int32_t, int32_t>(stored, type, [](int32_t days, int32_t& out) {
        return ToInfinity(days, out) || ((out = days) >= kFirstDay && days < kDateEnd);
      });
    case Meaning::kTime:
      return MapIntegers<int64_t>(stored, type, [=](int64_t value, int64_t& out) {
        const Int128 micros = ToMicros(value, unit);
        out = micros;
        return micros >= 0 && micros <= kMicrosPerDay;
      });
    case Meaning::kTimestamp:
    case Meaning::kUtcTimestamp:
      return Map<int64_t, int64_t>(stored, type, [=](int64_t value, int64_t& out) {
        return ToInfinity(value, out) || ToTimestamp(ToMicros(value, unit), out);
      });
    case Meaning::kInterval:
      return Map<StringRef, Interval>(stored, type, [](const StringRef& bytes, Interval& out) {
        out = {LoadUnaligned<int32_t>(bytes.data()), LoadUnaligned<int32_t>(bytes.data() + 4),
               LoadUnaligned<uint32_t>(bytes.data() + 8) * int64_t{1000}};
        return true;
      });
    case Meaning::kHalfFloat:
      return Map<StringRef, float>(stored, type, [](const StringRef& bytes, float& out) {
        out = FromHalf(LoadUnaligned<uint16_t>(bytes.data()));
        return true;
      });
    default:
      if (leaf.storage != Storage::kInt96) return stored;
      // Nanoseconds of the day, and a Julian day.
      return Map<StringRef, int64_t>(stored, type, [](const StringRef& bytes, int64_t& out) {
        const Int128 days = Int128{LoadUnaligned<int32_t>(bytes.data() + 8)} - kJulianDayOf1970;
        return ToTimestamp(
            days * kMicrosPerDay + ToMicros(LoadUnaligned<int64_t>(bytes.data()), TimeUnit::kNanos),
            out);
      });
  }
}

}  // namespace colonnade::sql::parquet
