#include "base/types/text_input.h"

#include <fast_float/fast_float.h>

#include <cmath>
#include <functional>
#include <limits>

#include "base/types/ascii.h"
#include "base/types/binary_text.h"
#include "base/types/composite.h"
#include "base/types/datetime.h"
#include "base/types/interval.h"
#include "base/types/json.h"
#include "base/types/numeric.h"
#include "base/types/reg.h"
#include "base/types/type_name.h"
#include "base/types/utf8.h"

namespace colonnade {
namespace {

Error InvalidSyntax(Type type, std::string_view text) {
  return {sqlstate::kInvalidTextRepresentation, "invalid input syntax for type {}: \"{:.200}\"",
          TypeName(type), text};
}

Error OutOfRange(Type type, std::string_view text) {
  return {sqlstate::kNumericOutOfRange, "value \"{:.200}\" is out of range for type {}", text,
          TypeName(type)};
}

// Appends to `value`, and tells whether all were digits. The caller bounds their number.
bool AccumulateDigits(std::string_view digits, uint64_t& value) {
  bool valid = true;
  for (const char c : digits) {
    const auto digit = static_cast<uint8_t>(c - '0');
    valid &= digit <= 9;
    value = value * 10 + digit;
  }
  return valid;
}

// Large if they are not both digits.
uint32_t TwoDigits(const char* text) {
  const auto tens = static_cast<uint8_t>(text[0] - '0');
  const auto ones = static_cast<uint8_t>(text[1] - '0');
  return tens <= 9 && ones <= 9 ? tens * 10 + ones : 10'000;
}

template <typename T>
Result<T> ParseInteger(std::string_view text, Type type) {
  int64_t quick = 0;
  if (TryParseInteger(text, quick) && quick == static_cast<T>(quick)) return static_cast<T>(quick);
  std::string_view rest = TrimSpace(text);
  const int sign = ConsumeSign(rest) ? -1 : 1;
  const std::string_view digits = ConsumeWhile(rest, IsDigit);
  Int128 value = 0;
  for (const char digit : digits) {
    value = value * 10 + sign * (digit - '0');
    if (value != static_cast<T>(value)) return OutOfRange(type, text);
  }
  if (digits.empty() || !rest.empty()) return InvalidSyntax(type, text);
  return static_cast<T>(value);
}

template <typename T>
bool TryParseFloat(std::string_view text, T& value) {
  const char* end = text.data() + text.size();
  const auto read = fast_float::from_chars(text.data(), end, value);
  if (read.ec != std::errc() || read.ptr != end || !std::isfinite(value)) return false;
  return value != 0 || text.find_first_of("123456789") == std::string_view::npos;
}

template <typename T>
Result<T> ParseFloat(std::string_view text, Type type) {
  std::string_view rest = TrimSpace(text);
  const T sign = ConsumeSign(rest) ? -1 : 1;
  if (T value = 0; !rest.starts_with('-') && TryParseFloat(rest, value)) return sign * value;
  if (EqualsIgnoringCase(rest, "nan")) return std::numeric_limits<T>::quiet_NaN();
  if (EqualsIgnoringCase(rest, "infinity") || EqualsIgnoringCase(rest, "inf")) {
    return sign * std::numeric_limits<T>::infinity();
  }
  const std::optional<DecimalText> number = ScanDecimal(TrimSpace(text));
  if (!number) return InvalidSyntax(type, text);
  if (!number->digits.empty()) return OutOfRange(type, text);
  return sign * 0;
}

Result<uint8_t> ParseBoolean(std::string_view text) {
  const std::string word = Lowered(TrimSpace(text));
  const auto begins = [&](std::string_view whole) {
    return !word.empty() && word != "o" && whole.starts_with(word);
  };
  if (begins("true") || begins("yes") || begins("on") || word == "1") return 1;
  if (begins("false") || begins("no") || begins("off") || word == "0") return 0;
  return InvalidSyntax(TypeId::kBoolean, text);
}

// An element with its quotes and escapes undone, or nothing for NULL. `rest` is left at what ends
// it.
std::optional<std::string> ConsumeElement(std::string_view& rest, bool& malformed) {
  ConsumeWhile(rest, IsSpace);
  const bool quoted = Consume(rest, '"');
  std::string element;
  size_t significant = 0;
  bool escaped = false;
  const std::string_view stops = quoted ? "\"" : "\",{}";
  while (!rest.empty() && stops.find(rest[0]) == std::string_view::npos) {
    const bool literal = rest.size() > 1 && Consume(rest, '\\');
    escaped |= literal;
    element += rest[0];
    if (quoted || literal || !IsSpace(rest[0])) significant = element.size();
    rest.remove_prefix(1);
  }
  element.resize(significant);
  malformed = quoted ? !Consume(rest, '"') : element.empty();
  ConsumeWhile(rest, IsSpace);
  if (!quoted && !escaped && EqualsIgnoringCase(element, "null")) return std::nullopt;
  return element;
}

Result<std::string> ParseArray(std::string_view text, Type type, const TimeZone& zone) {
  const auto malformed_array = [&] {
    return Error(sqlstate::kInvalidTextRepresentation, "malformed array literal: \"{:.200}\"",
                 text);
  };
  std::string_view rest = TrimSpace(text);
  const bool has_bounds = rest.starts_with('[') && rest.find("]=") != std::string_view::npos;
  if (!has_bounds && !Consume(rest, '{')) return malformed_array();
  ConsumeWhile(rest, IsSpace);
  if (has_bounds || rest.starts_with('{')) {
    return Error(sqlstate::kFeatureNotSupported,
                 "arrays with several dimensions or explicit bounds are not supported");
  }
  if (rest == "}") return "";
  ArrayBuilder array;
  do {
    bool malformed = false;
    const std::optional<std::string> element = ConsumeElement(rest, malformed);
    if (malformed || (!rest.starts_with(',') && rest != "}")) return malformed_array();
    array.Add(DatumOf(element ? TRY(ParseValue(*element, type.element(), zone)) : Value()));
    TRY(CheckValueSize(array.bytes()));
  } while (Consume(rest, ','));
  return array.Finish();
}

Result<std::string> ParseVector(std::string_view text, Type type) {
  ArrayBuilder vector;
  while (!(text = TrimSpace(text)).empty()) {
    vector.Add(TRY(ParseValue(ConsumeWhile(text, std::not_fn(IsSpace)), type.element())).bytes());
  }
  return vector.Finish();
}

// A negative number stands for the one with the same 32 bits.
Result<int64_t> ParseOid(std::string_view text) {
  const int64_t value = TRY(ParseInteger<int64_t>(text, TypeId::kOid));
  if (value < INT32_MIN || value > UINT32_MAX) return OutOfRange(TypeId::kOid, text);
  return static_cast<uint32_t>(value);
}

Status ParseNumericInto(std::string_view text, Type type, char* slot) {
  const Numeric value = TRY(ParseNumeric(text));
  if (!type.is_decimal()) {
    std::memcpy(slot, &value, sizeof value);
  } else {
    const Int128 coefficient = TRY(ToDecimal(value, type));
    std::memcpy(slot, &coefficient, WidthOf(type.physical()));
  }
  return Ok();
}

// For every type that is not held as a string.
Status ParseFixed(std::string_view text, Type type, const TimeZone& zone, char* slot) {
  const auto store = [slot](const auto& value) {
    std::memcpy(slot, &value, sizeof value);
    return Ok();
  };
  switch (type.id) {
    case TypeId::kBoolean:
      return store(TRY(ParseBoolean(text)));
    case TypeId::kSmallint:
      return store(TRY(ParseInteger<int16_t>(text, type)));
    case TypeId::kInteger:
      return store(TRY(ParseInteger<int32_t>(text, type)));
    case TypeId::kBigint:
      return store(TRY(ParseInteger<int64_t>(text, type)));
    case TypeId::kOid:
      return store(TRY(ParseOid(text)));
    case TypeId::kReal:
      return store(TRY(ParseFloat<float>(text, type)));
    case TypeId::kDouble:
      return store(TRY(ParseFloat<double>(text, type)));
    case TypeId::kNumeric:
      return ParseNumericInto(text, type, slot);
    case TypeId::kDate:
      if (int32_t date = 0; TryParseDate(text, date)) return store(date);
      return store(static_cast<int32_t>(TRY(ParseDateTime(text, type.id, zone))));
    case TypeId::kTimestamp:
    case TypeId::kTimestampTz:
      if (int64_t local = 0; TryParseTimestamp(text, local)) {
        if (type.id == TypeId::kTimestampTz) local = TRY(ToUtc(local, zone));
        return store(RoundMicros(local, type.precision));
      }
      [[fallthrough]];
    case TypeId::kTime:
      return store(RoundMicros(TRY(ParseDateTime(text, type.id, zone)), type.precision));
    case TypeId::kInterval: {
      Interval value = TRY(ParseInterval(text));
      value.micros = RoundMicros(value.micros, type.precision);
      return store(value);
    }
    case TypeId::kUuid:
      if (const std::optional<Int128> uuid = ParseUuid(text)) return store(*uuid);
      return InvalidSyntax(type, text);
    default:
      UNREACHABLE();
  }
}

// The result points into the text or into `scratch`.
Result<std::string_view> ParseBytes(std::string_view text, Type type, const TimeZone& zone,
                                    std::string& scratch) {
  TRY(CheckValueSize(text.size()));
  if (type.is_vector()) return scratch = TRY(ParseVector(text, type));
  if (type.array) return scratch = TRY(ParseArray(text, type, zone));
  // Without the catalog only a number can be read.
  if (IsReg(type)) return scratch = MakeReg(TRY(ParseOid(text)));
  switch (type.id) {
    case TypeId::kBytea:
      return scratch = TRY(ParseBytea(text));
    case TypeId::kJsonb:
      return scratch = TRY(ToJsonb(text));
    case TypeId::kJson:
      TRY(ValidateJson(text));
      return text;
    case TypeId::kVoid:
      return std::string_view();
    case TypeId::kSingleChar:
      if (!text.empty() && CharacterBytes(text[0]) > 1) {
        return Error(sqlstate::kFeatureNotSupported, "a \"char\" beyond ASCII is not supported");
      }
      return text.substr(0, 1);
    case TypeId::kRecord:
      return Error(sqlstate::kFeatureNotSupported,
                   "input of anonymous composite types is not implemented");
    default:
      return FitString(text, type);
  }
}

}  // namespace

Result<std::string_view> FitString(std::string_view text, Type type, bool truncate) {
  if (type.id == TypeId::kName && text.size() > kMaxNameTypeBytes) {
    size_t kept = kMaxNameTypeBytes;
    while (IsContinuationByte(text[kept])) --kept;
    return text.substr(0, kept);
  }
  if (type.precision < 0) return text;
  const size_t kept = PrefixBytes(text, type.precision);
  if (!truncate && TrimPadding(text).size() > kept) {
    return Error(sqlstate::kStringTooLong, "value too long for type {}",
                 TypeNameWithModifiers(type));
  }
  return type.id == TypeId::kChar ? TrimPadding(text.substr(0, kept)) : text.substr(0, kept);
}

Result<Value> ParseValue(std::string_view text, Type type, const TimeZone& zone) {
  std::string bytes;
  if (type.physical() == Physical::kString) {
    return Value::OfBytes(type, std::string(TRY(ParseBytes(text, type, zone, bytes))));
  }
  bytes.resize(WidthOf(type.physical()));
  TRY(ParseFixed(text, type, zone, bytes.data()));
  return Value::OfBytes(type, std::move(bytes));
}

Status ParseInto(std::string_view text, Vector& vector, size_t row, const TimeZone& zone) {
  const Type type = vector.type();
  const Physical physical = type.physical();
  if (physical != Physical::kString) {
    return ParseFixed(text, type, zone, vector.mutable_values<char>() + row * WidthOf(physical));
  }
  std::string scratch;
  vector.SetString(row, TRY(ParseBytes(text, type, zone, scratch)));
  return Ok();
}

bool TryParseInteger(std::string_view text, int64_t& value) {
  const bool negative = Consume(text, '-');
  uint64_t magnitude = 0;
  if (text.empty() || text.size() > 18 || !AccumulateDigits(text, magnitude)) return false;
  value = static_cast<int64_t>(negative ? -magnitude : magnitude);
  return true;
}

bool TryParseDouble(std::string_view text, double& value) { return TryParseFloat(text, value); }

bool TryParseReal(std::string_view text, float& value) { return TryParseFloat(text, value); }

bool TryParseBoolean(std::string_view text, uint8_t& value) {
  value = text == "t" || text == "1" || EqualsIgnoringCase(text, "true");
  return value != 0 || text == "f" || text == "0" || EqualsIgnoringCase(text, "false");
}

bool TryParseDecimal(std::string_view text, Type type, int64_t& value) {
  const bool negative = Consume(text, '-');
  uint64_t magnitude = 0;
  size_t whole = 0;
  for (; whole < text.size() && IsDigit(text[whole]); ++whole) {
    magnitude = magnitude * 10 + (text[whole] - '0');
  }
  text.remove_prefix(whole);
  const auto scale = static_cast<size_t>(type.scale);
  if (whole == 0 || whole + scale > static_cast<size_t>(std::min(type.precision, 18)) ||
      (!text.empty() && !Consume(text, '.')) || text.size() > scale ||
      !AccumulateDigits(text, magnitude)) {
    return false;
  }
  magnitude *= static_cast<uint64_t>(kPowersOfTen[scale - text.size()]);
  value = static_cast<int64_t>(negative ? -magnitude : magnitude);
  return true;
}

bool TryParseDate(std::string_view text, int32_t& value) {
  if (text.size() != 10 || text[4] != '-' || text[7] != '-') return false;
  const CivilDate date = {TwoDigits(&text[0]) * 100 + TwoDigits(&text[2]),
                          static_cast<int32_t>(TwoDigits(&text[5])),
                          static_cast<int32_t>(TwoDigits(&text[8]))};
  if (date.year < 1 || date.year > 9999 || !IsValid(date)) return false;
  value = static_cast<int32_t>(ToDays(date));
  return true;
}

bool TryParseTimestamp(std::string_view text, int64_t& value) {
  int32_t date = 0;
  if (!TryParseDate(text.substr(0, 10), date)) return false;
  value = (date - kTimestampEpochDay) * kMicrosPerDay;
  if (text.size() == 10) return true;
  if (text.size() < 16 || (text[10] != ' ' && text[10] != 'T') || text[13] != ':') return false;
  const uint32_t hour = TwoDigits(&text[11]);
  const uint32_t minute = TwoDigits(&text[14]);
  uint32_t second = 0;
  if (text.size() > 16) second = text.size() >= 19 && text[16] == ':' ? TwoDigits(&text[17]) : 60;
  if (hour > 23 || minute > 59 || second > 59) return false;
  value += (hour * 3600 + minute * 60 + second) * kMicrosPerSecond;
  if (text.size() <= 19) return true;
  uint64_t fraction = 0;
  if (text[19] != '.' || text.size() > 26 || !AccumulateDigits(text.substr(20), fraction)) {
    return false;
  }
  value += static_cast<int64_t>(fraction * static_cast<uint64_t>(kPowersOfTen[26 - text.size()]));
  return true;
}

}  // namespace colonnade
