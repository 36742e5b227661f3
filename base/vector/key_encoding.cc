#include "base/vector/key_encoding.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "base/types/ascii.h"
#include "base/types/composite.h"
#include "base/types/interval.h"
#include "base/types/json.h"
#include "base/types/numeric.h"
#include "base/types/type_name.h"

namespace colonnade {
namespace {

// The first byte of a key. Inside an array or record, kEnd closes the list.
enum Marker : char { kEnd = 0, kNullFirst = 0, kPresent = 1, kNullLast = 2 };

// A numeric's sign or kind, the power of ten of its first digit, and its digits padded to 38.
struct NumericKey {
  char rank;
  char exponent[4];
  char digits[16];
};

template <typename Bits>
void StoreBigEndian(Bits bits, char* out) {
  for (size_t i = 0; i < sizeof bits; ++i) {
    out[i] = static_cast<char>(bits >> (8 * (sizeof bits - 1 - i)));
  }
}

template <typename T>
void StoreKey(const T& value, char* out) {
  if constexpr (std::is_floating_point_v<T>) {
    using Bits = std::conditional_t<sizeof(T) == 4, int32_t, int64_t>;
    constexpr Bits kLargest = std::numeric_limits<Bits>::max();
    const Bits bits = std::isnan(value) ? kLargest : std::bit_cast<Bits>(value + T{0});
    StoreKey(bits < 0 ? bits ^ kLargest : bits, out);
  } else if constexpr (std::is_same_v<T, Interval>) {
    StoreKey(SpanOf(value), out);
  } else if constexpr (std::is_same_v<T, Numeric>) {
    const int sign = Sign(value);
    const int32_t digits = CountDigits(value.coefficient);
    NumericKey key = {};
    key.rank = static_cast<char>(IsNaN(value) ? 5 : 2 + sign * (IsFinite(value) ? 1 : 2));
    StoreKey(digits == 0 ? 0 : sign * (digits - value.scale), key.exponent);
    StoreKey(value.coefficient * kPowersOfTen[Type::kMaxNumericDigits - digits], key.digits);
    std::memcpy(out, &key, sizeof key);
  } else {
    StoreBigEndian(value, out);
    out[0] ^= static_cast<char>(0x80);
  }
}

template <typename T>
constexpr size_t kKeyBytes = std::is_same_v<T, Numeric> ? sizeof(NumericKey) : sizeof(T);

template <typename T>
void AppendFixed(const T& value, std::string& out) {
  char key[kKeyBytes<T>];
  StoreKey(value, key);
  out.append(key, sizeof key);
}

void Invert(char* begin, char* end) {
  for (char* byte = begin; byte != end; ++byte) *byte = static_cast<char>(~*byte);
}

// A zero byte ends the key, so the bytes 0 and 1 of a bytea become 1 1 and 1 2.
void AppendBytea(std::string_view bytes, std::string& out) {
  for (const char byte : bytes) {
    if (byte == 0 || byte == 1) out += '\1';
    out += byte == 0 || byte == 1 ? static_cast<char>(byte + 1) : byte;
  }
  out += kEnd;
}

void AppendString(std::string_view text, std::string& out) { out.append(text).push_back(kEnd); }

void AppendJsonNumber(std::string_view text, std::string& out) {
  const DecimalText number = *ScanDecimal(text);
  const std::string_view digits = number.digits;
  out += static_cast<char>(digits.empty() ? 1 : number.negative ? 0 : 2);
  if (digits.empty()) return;
  const size_t start = out.size();
  AppendFixed(static_cast<int64_t>(digits.size()) - number.scale, out);
  AppendString(digits.substr(0, digits.find_last_not_of('0') + 1), out);
  if (number.negative) Invert(&out[start], out.data() + out.size());
}

void AppendJsonb(const JsonView& value, std::string& out) {
  out += static_cast<char>(1 + static_cast<int>(value.kind()));
  if (value.kind() == JsonView::Kind::kNumber) return AppendJsonNumber(value.text(), out);
  if (value.kind() < JsonView::Kind::kArray) return AppendString(value.Unquoted(), out);
  int32_t count = 0;
  for (JsonView::Reader reader(value); !reader.at_end(); reader.Next()) ++count;
  AppendFixed(count, out);
  for (JsonView::Reader reader(value); !reader.at_end();) {
    const auto [key, member] = reader.Next();
    AppendString(key, out);
    AppendJsonb(member, out);
  }
}

// Members of one SQL type may differ in their modifiers, and so in how they are held.
void AppendMember(Type type, Datum datum, std::string& out) {
  out += datum ? kPresent : kNullLast;
  if (!datum) return;
  if (type.is_decimal() || IsInteger(type)) return AppendFixed(NumericFromBytes(type, *datum), out);
  AppendKeyBytes(type, *datum, out);
}

void AppendStringKey(Type type, std::string_view bytes, std::string& out) {
  if (type.array) {
    const ArrayView array(bytes);
    for (size_t i = 0; i < array.size(); ++i) AppendMember(type.element(), array[i], out);
    out += kEnd;
  } else if (type.id == TypeId::kRecord) {
    for (const Field& field : FieldsOf(bytes)) AppendMember(field.type, field.datum, out);
    out += kEnd;
  } else if (type.id == TypeId::kJsonb) {
    // PostgreSQL puts an empty array at the top level before everything else.
    bytes == "[]" ? out.push_back(kEnd) : AppendJsonb(JsonView(bytes), out);
  } else if (type.id == TypeId::kBytea) {
    AppendBytea(bytes, out);
  } else {
    AppendString(type.id == TypeId::kChar ? TrimPadding(bytes) : bytes, out);
  }
}

char NullMarker(KeyOrder order) { return order.nulls_first ? kNullFirst : kNullLast; }

}  // namespace

size_t FixedKeyBytes(Type type) {
  if (type.physical() == Physical::kString) return 0;
  return 1 + VisitPhysical(type.physical(), []<typename T>() { return kKeyBytes<T>; });
}

void AppendKeyBytes(Type type, std::string_view bytes, std::string& out) {
  VisitPhysical(type.physical(), [&]<typename T>() {
    if constexpr (std::is_same_v<T, StringRef>) {
      AppendStringKey(type, bytes, out);
    } else {
      AppendFixed(FromBytes<T>(bytes), out);
    }
  });
}

void AppendKey(const Vector& vector, size_t row, KeyOrder order, std::string& out) {
  const Datum datum = DatumAt(vector, row);
  if (!datum) {
    out += NullMarker(order);
    out.append(std::max<size_t>(FixedKeyBytes(vector.type()), 1) - 1, '\0');
    return;
  }
  out += kPresent;
  const size_t start = out.size();
  AppendKeyBytes(vector.type(), *datum, out);
  if (order.descending) Invert(&out[start], out.data() + out.size());
}

void EncodeFixedKeys(const Vector& vector, KeyOrder order, char* out, size_t stride) {
  VisitPhysical(vector.type().physical(), [&]<typename T>() {
    if constexpr (std::is_same_v<T, StringRef>) {
      UNREACHABLE();
    } else {
      const VectorView<T> view = vector.view<T>();
      for (size_t row = 0, rows = vector.size(); row < rows; ++row, out += stride) {
        char key[kKeyBytes<T>] = {};
        if (!view.is_null(row)) {
          StoreKey(view[row], key);
          if (order.descending) Invert(key, std::end(key));
        }
        out[0] = view.is_null(row) ? NullMarker(order) : char{kPresent};
        std::memcpy(out + 1, key, sizeof key);
      }
    }
  });
}

Vector EncodeKeys(std::span<const Vector> columns, std::span<const KeyOrder> orders, size_t rows) {
  const auto order_of = [&](size_t column) { return orders.empty() ? KeyOrder() : orders[column]; };
  // Fixed keys are made a column at a time, and then woven in between the others.
  std::vector<size_t> widths;
  size_t stride = 0;
  for (const Vector& column : columns) stride += widths.emplace_back(FixedKeyBytes(column.type()));
  Buffer fixed = Buffer::Allocate(rows * stride);
  for (size_t i = 0, offset = 0; i < columns.size(); offset += widths[i++]) {
    if (widths[i] > 0)
      EncodeFixedKeys(columns[i], order_of(i), fixed.mutable_data() + offset, stride);
  }

  Vector keys = Vector::Allocate(TypeId::kBytea, rows);
  const char* next_fixed = fixed.data();
  if (std::ranges::count(widths, 0) == 0) {
    auto* slots = keys.mutable_values<StringRef>();
    for (size_t row = 0; row < rows; ++row)
      slots[row] = StringRef({next_fixed + row * stride, stride});
    if (stride > StringRef::kInlineBytes) keys.mutable_heap().Retain(std::move(fixed));
    return keys;
  }
  std::string key;
  for (size_t row = 0; row < rows; ++row) {
    key.clear();
    for (size_t i = 0; i < columns.size(); next_fixed += widths[i++]) {
      widths[i] == 0 ? AppendKey(columns[i], row, order_of(i), key)
                     : void(key.append(next_fixed, widths[i]));
    }
    keys.SetString(row, key);
  }
  return keys;
}

}  // namespace colonnade
