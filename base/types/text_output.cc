#include "base/types/text_output.h"

#include <fmt/format.h>

#include <bit>
#include <charconv>
#include <cmath>
#include <limits>

#include "base/types/ascii.h"
#include "base/types/binary_text.h"
#include "base/types/composite.h"
#include "base/types/datetime.h"
#include "base/types/interval.h"
#include "base/types/numeric.h"
#include "base/types/reg.h"
#include "base/types/utf8.h"

namespace colonnade {
namespace {

// Whether a whole number lies exactly between two floats, which takes one bit more than they have.
template <typename T>
bool IsHalfway(const DecimalText& number) {
  if (number.scale > 0 || number.scale < -23) return false;
  UInt128 odd = 0;
  for (const char digit : number.digits) odd = odd * 10 + (digit - '0');
  odd >>= std::countr_zero(static_cast<uint64_t>(odd));
  odd *= kPowersOfTen[-number.scale] >> -number.scale;
  return odd >> std::numeric_limits<T>::digits == 1;
}

// For large values. PostgreSQL avoids digits that read back only thanks to the rule for ties.
template <typename T>
void AppendLargeFloat(T value, std::string& out) {
  char text[32];
  char* end = std::to_chars(text, std::end(text), value, std::chars_format::scientific).ptr;
  for (T read_back = value;;) {
    const DecimalText number = *ScanDecimal({text, end});
    if (read_back == value && !IsHalfway<T>(number)) break;
    end = std::to_chars(text, std::end(text), value, std::chars_format::scientific,
                        static_cast<int>(number.digits.size()))
              .ptr;
    std::from_chars(text, end, read_back);
  }
  out.append(text, end);
}

template <typename T>
void AppendFloat(T value, std::string& out) {
  if (!std::isfinite(value)) {
    out += std::isnan(value) ? "NaN" : value > 0 ? "Infinity" : "-Infinity";
    return;
  }
  const T size = std::abs(value);
  if (size >= static_cast<T>(kPowersOfTen[std::numeric_limits<T>::digits10])) {
    return AppendLargeFloat(value, out);
  }
  const bool tiny = size != 0 && size < static_cast<T>(1e-4);
  char text[32];
  out.append(text, std::to_chars(text, std::end(text), value,
                                 tiny ? std::chars_format::scientific : std::chars_format::fixed)
                       .ptr);
}

void AppendInteger(int64_t value, std::string& out) {
  const fmt::format_int digits(value);
  out.append(digits.data(), digits.size());
}

// Inside an array a quote or backslash follows a backslash; inside a record it is doubled.
void AppendMember(std::string_view text, bool in_array, std::string& out) {
  const std::string_view special = in_array ? "{},\"\\ \t\n\r\v\f" : "(),\"\\ \t\n\r\v\f";
  if (!text.empty() && text.find_first_of(special) == std::string_view::npos &&
      !(in_array && EqualsIgnoringCase(text, "null"))) {
    out += text;
    return;
  }
  out += '"';
  for (const char c : text) {
    if (c == '"' || c == '\\') out += in_array ? '\\' : c;
    out += c;
  }
  out += '"';
}

void AppendArray(Type element, const ArrayView& array, std::string& out, const TimeZone& zone) {
  out += '{';
  for (size_t i = 0; i < array.size(); ++i) {
    if (i > 0) out += ',';
    if (!array[i]) {
      out += "NULL";
      continue;
    }
    std::string text;
    AppendText(element, *array[i], text, zone);
    AppendMember(text, true, out);
  }
  out += '}';
}

void AppendVector(Type element, const ArrayView& vector, std::string& out) {
  for (size_t i = 0; i < vector.size(); ++i)
    AppendText(element, *vector[i], i > 0 ? out += ' ' : out);
}

void AppendRecord(const std::vector<Field>& fields, std::string& out, const TimeZone& zone) {
  out += '(';
  for (const Field& field : fields) {
    if (&field != fields.data()) out += ',';
    if (!field.datum) continue;
    std::string text;
    AppendText(field.type, *field.datum, text, zone);
    AppendMember(text, false, out);
  }
  out += ')';
}

}  // namespace

void AppendDouble(double value, std::string& out) { AppendFloat(value, out); }

void AppendReal(float value, std::string& out) { AppendFloat(value, out); }

void AppendText(Type type, std::string_view bytes, std::string& out, const TimeZone& zone) {
  if (type.array && !type.is_vector())
    return AppendArray(type.element(), ArrayView(bytes), out, zone);
  switch (type.id) {
    case TypeId::kBoolean:
      return out.push_back(bytes[0] != 0 ? 't' : 'f');
    case TypeId::kSmallint:
      return AppendInteger(FromBytes<int16_t>(bytes), out);
    case TypeId::kInteger:
      return AppendInteger(FromBytes<int32_t>(bytes), out);
    case TypeId::kBigint:
    case TypeId::kOid:
      return AppendInteger(FromBytes<int64_t>(bytes), out);
    case TypeId::kReal:
      return AppendReal(FromBytes<float>(bytes), out);
    case TypeId::kDouble:
      return AppendDouble(FromBytes<double>(bytes), out);
    case TypeId::kNumeric:
      return AppendNumeric(NumericFromBytes(type, bytes), out);
    case TypeId::kDate:
      return AppendDate(FromBytes<int32_t>(bytes), out);
    case TypeId::kTime:
      return AppendTime(FromBytes<int64_t>(bytes), out);
    case TypeId::kTimestamp:
      return AppendTimestamp(FromBytes<int64_t>(bytes), nullptr, out);
    case TypeId::kTimestampTz:
      return AppendTimestamp(FromBytes<int64_t>(bytes), &zone, out);
    case TypeId::kInterval:
      return AppendInterval(FromBytes<Interval>(bytes), out);
    case TypeId::kUuid:
      return AppendUuid(FromBytes<Int128>(bytes), out);
    case TypeId::kBytea:
      return AppendHex(bytes, out += "\\x");
    case TypeId::kRecord:
      return AppendRecord(FieldsOf(bytes), out, zone);
    case TypeId::kChar:
      out += bytes;
      out.append(
          std::max<int64_t>(type.precision - static_cast<int64_t>(CountCharacters(bytes)), 0), ' ');
      return;
    case TypeId::kInt2Vector:
    case TypeId::kOidVector:
      return AppendVector(type.element(), ArrayView(bytes), out);
    case TypeId::kRegproc:
    case TypeId::kRegclass:
    case TypeId::kRegtype:
    case TypeId::kRegnamespace:
    case TypeId::kRegrole:
      out += RegName(bytes);
      return;
    case TypeId::kSingleChar:
    case TypeId::kName:
    case TypeId::kVoid:
    case TypeId::kText:
    case TypeId::kVarchar:
    case TypeId::kUnknown:
    case TypeId::kJson:
    case TypeId::kJsonb:
      out += bytes;
      return;
  }
}

void AppendText(const Vector& vector, size_t row, std::string& out, const TimeZone& zone) {
  const Datum datum = DatumAt(vector, row);
  CHECK(datum);
  AppendText(vector.type(), *datum, out, zone);
}

std::string ToText(const Value& value, const TimeZone& zone) {
  if (value.is_null()) return "NULL";
  std::string text;
  AppendText(value.type(), value.bytes(), text, zone);
  return text;
}

}  // namespace colonnade
