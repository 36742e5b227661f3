#include "base/types/binary_format.h"

#include <fmt/format.h>

#include <cstdint>
#include <vector>

#include "base/types/big_endian.h"
#include "base/types/binary_text.h"
#include "base/types/composite.h"
#include "base/types/datetime.h"
#include "base/types/numeric.h"
#include "base/types/reg.h"
#include "base/types/text_input.h"
#include "base/types/text_output.h"
#include "base/types/type_name.h"
#include "base/types/utf8.h"

namespace colonnade {
namespace {

constexpr char kJsonbVersion = 1;

// A numeric is a count of groups of four digits, the power of 10,000 of the first, one of these
// signs, the decimals to show, and the groups.
constexpr int kGroupDigits = 4;
constexpr uint16_t kPlus = 0;
constexpr uint16_t kMinus = 0x4000;
constexpr uint16_t kNaN = 0xC000;
constexpr uint16_t kPlusInfinite = 0xD000;
constexpr uint16_t kMinusInfinite = 0xF000;
constexpr uint16_t kInfiniteScale = 32;  // It means nothing, but PostgreSQL sends it.

Error Malformed(Type type) {
  return {sqlstate::kInvalidBinaryRepresentation, "incorrect binary data format for type {}",
          TypeName(type)};
}

uint16_t SignOf(const Numeric& value) {
  if (IsNaN(value)) return kNaN;
  if (IsFinite(value)) return value.coefficient < 0 ? kMinus : kPlus;
  return Sign(value) < 0 ? kMinusInfinite : kPlusInfinite;
}

void AppendBinaryNumeric(const Numeric& value, std::string& out) {
  std::vector<uint16_t> groups;  // The lowest first.
  const int padding = -value.scale & (kGroupDigits - 1);
  int weight = -(value.scale + padding) / kGroupDigits - 1;
  Int128 rest = !IsFinite(value)        ? 0
                : value.coefficient < 0 ? -value.coefficient
                                        : value.coefficient;
  for (int digits = kGroupDigits - padding; rest != 0; digits = kGroupDigits, ++weight) {
    const auto group =
        static_cast<uint16_t>(rest % kPowersOfTen[digits] * kPowersOfTen[kGroupDigits - digits]);
    if (group != 0 || !groups.empty()) groups.push_back(group);
    rest /= kPowersOfTen[digits];
  }
  AppendBigEndian<uint16_t>(groups.size(), out);
  AppendBigEndian(static_cast<int16_t>(groups.empty() ? 0 : weight), out);
  AppendBigEndian(SignOf(value), out);
  AppendBigEndian<uint16_t>(IsFinite(value) || IsNaN(value) ? value.scale : kInfiniteScale, out);
  for (size_t i = groups.size(); i-- > 0;) AppendBigEndian(groups[i], out);
}

Result<std::string> NumericText(BigEndianReader& in) {
  const auto count = in.Read<uint16_t>();
  const auto weight = in.Read<int16_t>();
  const auto sign = in.Read<uint16_t>();
  const auto scale = in.Read<uint16_t>();
  std::string digits = "0";
  for (size_t i = 0; i < count && in.ok(); ++i) {
    const auto group = in.Read<uint16_t>();
    if (group >= kPowersOfTen[kGroupDigits]) return Malformed(TypeId::kNumeric);
    digits += fmt::format("{:04}", group);
  }
  if (sign == kNaN) return "NaN";
  if (sign == kPlusInfinite) return "Infinity";
  if (sign == kMinusInfinite) return "-Infinity";
  if ((sign != kPlus && sign != kMinus) || scale > kMaxNumericScale)
    return Malformed(TypeId::kNumeric);
  digits.resize(std::max((weight + 1) * kGroupDigits + scale, 0) + 1, '0');
  return fmt::format("{}{}e-{}", sign == kMinus ? "-" : "", digits, scale);
}

void AppendMember(Type type, Datum datum, std::string& out) {
  if (!datum) return AppendBigEndian<int32_t>(-1, out);
  AppendCounted(out, [&] { AppendBinary(type, *datum, out); });
}

void AppendBinaryArray(Type type, const ArrayView& array, std::string& out) {
  bool has_null = false;
  for (size_t i = 0; i < array.size(); ++i) has_null |= !array[i];
  const bool has_dimension = array.size() > 0 || type.is_vector();
  AppendBigEndian<int32_t>(has_dimension, out);
  AppendBigEndian<int32_t>(has_null, out);
  AppendBigEndian(OidOf(type.element()), out);
  if (!has_dimension) return;
  AppendBigEndian<uint32_t>(array.size(), out);
  AppendBigEndian<int32_t>(type.is_vector() ? 0 : 1, out);
  for (size_t i = 0; i < array.size(); ++i) AppendMember(type.element(), array[i], out);
}

Result<Value> ReadArray(BigEndianReader& in, Type type) {
  const auto dimensions = in.Read<uint32_t>();
  in.Read<int32_t>();  // Whether there are NULLs, which shows anyway.
  const auto element_oid = in.Read<uint32_t>();
  if (!in.ok()) return Malformed(type);
  if (element_oid != OidOf(type.element())) {
    return Error(sqlstate::kDatatypeMismatch, "binary data has array element type {} instead of {}",
                 element_oid, OidOf(type.element()));
  }
  const uint32_t size = dimensions == 0 ? 0 : in.Read<uint32_t>();
  const int32_t first = dimensions == 0 ? 0 : in.Read<int32_t>();
  if (dimensions > 1 || (size > 0 && first != (type.is_vector() ? 0 : 1))) {
    return Error(sqlstate::kFeatureNotSupported,
                 "arrays with several dimensions or explicit bounds are not supported");
  }
  ArrayBuilder array;
  for (uint32_t i = 0; i < size; ++i) {
    const Datum element = in.Counted();
    if (!in.ok() || (!element && type.is_vector())) return Malformed(type);
    array.Add(DatumOf(element ? TRY(ParseBinary(*element, type.element())) : Value()));
    TRY(CheckValueSize(array.bytes()));
  }
  return Value::OfBytes(type, array.Finish());
}

Result<Value> ReadText(BigEndianReader& in, Type type) {
  if (type.is(TypeId::kJsonb) && in.Read<char>() != kJsonbVersion) return Malformed(type);
  const std::string_view text = in.Bytes(in.rest().size());
  if (type.is(TypeId::kSingleChar) && text.size() == 1 && text[0] == 0)
    return Value::OfBytes(type, "");
  TRY(ValidateUtf8(text));
  return ParseValue(text, type);
}

Result<Value> ReadValue(BigEndianReader& in, Type type) {
  if (type.array) return ReadArray(in, type);
  if (IsReg(type)) return Value::OfBytes(type, MakeReg(in.Read<uint32_t>()));
  switch (type.id) {
    case TypeId::kBoolean:
      return Value::Boolean(in.Read<uint8_t>() != 0);
    case TypeId::kSmallint:
      return Value::Of(type, in.Read<int16_t>());
    case TypeId::kInteger:
    case TypeId::kReal:
      return Value::Of(type, in.Read<int32_t>());
    case TypeId::kBigint:
    case TypeId::kDouble:
      return Value::Of(type, in.Read<int64_t>());
    case TypeId::kOid:
      return Value::Of<int64_t>(type, in.Read<uint32_t>());
    case TypeId::kUuid:
      return Value::Of(type, UuidFromBits(in.Read<UInt128>()));
    case TypeId::kNumeric:
      return ParseValue(TRY(NumericText(in)), type);
    case TypeId::kDate: {
      const auto days = in.Read<int32_t>();
      return Value::Of(
          type, IsInfinite(days) ? days : TRY(CheckedDate(int64_t{days} + kTimestampEpochDay)));
    }
    case TypeId::kTime: {
      const auto micros = in.Read<int64_t>();
      if (micros < 0 || micros > kMicrosPerDay)
        return Error(sqlstate::kDatetimeOverflow, "time out of range");
      return Value::Of(type, RoundMicros(micros, type.precision));
    }
    case TypeId::kTimestamp:
    case TypeId::kTimestampTz: {
      const auto micros = in.Read<int64_t>();
      if (IsInfinite(micros)) return Value::Of(type, micros);
      return Value::Of(type, RoundMicros(TRY(CheckedTimestamp(micros)), type.precision));
    }
    case TypeId::kInterval: {
      const int64_t micros = RoundMicros(in.Read<int64_t>(), type.precision);
      const auto days = in.Read<int32_t>();
      return Value::Of(type, Interval{in.Read<int32_t>(), days, micros});
    }
    case TypeId::kBytea:
      TRY(CheckValueSize(in.rest().size()));
      return Value::OfBytes(type, std::string(in.Bytes(in.rest().size())));
    case TypeId::kRecord:
      return ParseValue("", type);
    default:
      return ReadText(in, type);
  }
}

}  // namespace

void AppendBinary(Type type, std::string_view bytes, std::string& out) {
  if (type.array) return AppendBinaryArray(type, ArrayView(bytes), out);
  if (IsReg(type)) return AppendBigEndian(RegOid(bytes), out);
  switch (type.id) {
    case TypeId::kBoolean:
    case TypeId::kSmallint:
    case TypeId::kInteger:
    case TypeId::kBigint:
    case TypeId::kReal:
    case TypeId::kDouble:
    case TypeId::kTime:
    case TypeId::kTimestamp:
    case TypeId::kTimestampTz:
      out.append(bytes.rbegin(), bytes.rend());
      return;
    case TypeId::kOid:
      return AppendBigEndian<uint32_t>(FromBytes<int64_t>(bytes), out);
    case TypeId::kUuid:
      return AppendBigEndian(UuidFromBits(FromBytes<UInt128>(bytes)), out);
    case TypeId::kNumeric:
      return AppendBinaryNumeric(NumericFromBytes(type, bytes), out);
    case TypeId::kDate: {
      const auto days = FromBytes<int32_t>(bytes);
      return AppendBigEndian(
          static_cast<int32_t>(IsInfinite(days) ? days : days - kTimestampEpochDay), out);
    }
    case TypeId::kInterval: {
      const auto interval = FromBytes<Interval>(bytes);
      AppendBigEndian(interval.micros, out);
      AppendBigEndian(interval.days, out);
      return AppendBigEndian(interval.months, out);
    }
    case TypeId::kRecord: {
      const std::vector<Field> fields = FieldsOf(bytes);
      AppendBigEndian<uint32_t>(fields.size(), out);
      for (const Field& field : fields) {
        AppendBigEndian(OidOf(field.type), out);
        AppendMember(field.type, field.datum, out);
      }
      return;
    }
    case TypeId::kBytea:
      out += bytes;
      return;
    case TypeId::kSingleChar:
      return out.push_back(bytes.empty() ? '\0' : bytes[0]);
    case TypeId::kJsonb:
      out += kJsonbVersion;
      [[fallthrough]];
    default:
      return AppendText(type, bytes, out);
  }
}

Result<Value> ParseBinary(std::string_view bytes, Type type) {
  BigEndianReader in(bytes);
  Result<Value> value = ReadValue(in, type);
  if (!in.ok() || (value.ok() && !in.used_exactly())) return Malformed(type);
  return value;
}

}  // namespace colonnade
