#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/types/value.h"
#include "base/vector/vector.h"

// Arrays and records as byte strings. An array has one dimension and starts at index 1; its bytes
// are the elements, the end offset of each (a uint32_t whose top bit marks NULL) and their count.
// The empty array is the empty string. A record is an array whose elements carry a type and a name.
namespace colonnade {

// A value's bytes as in Value::bytes(), or nothing for NULL.
using Datum = std::optional<std::string_view>;

template <typename T>
T FromBytes(std::string_view bytes) {
  T value;
  std::memcpy(&value, bytes.data(), sizeof value);
  return value;
}
template <typename T>
std::string_view BytesOf(const T& value [[clang::lifetimebound]]) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

// The result lives as long as the vector or value.
Datum DatumAt(const Vector& vector, size_t row);
Datum DatumOf(const Value& value);
Value ValueOf(Type type, Datum datum);
void SetDatum(Vector& flat, size_t row, Datum datum);

// The elements have the array type's element().
class ArrayView {
 public:
  explicit ArrayView(std::string_view bytes);

  size_t size() const { return size_; }
  Datum operator[](size_t index) const;  // From 0.
  Vector ToVector(Type element_type) const;

 private:
  uint32_t End(size_t index) const;

  const char* elements_;
  const char* ends_ = nullptr;
  uint32_t size_ = 0;
};

class ArrayBuilder {
 public:
  void Add(Datum element);
  void Add(const Vector& vector, size_t row) { Add(DatumAt(vector, row)); }
  size_t size() const { return ends_.size(); }
  size_t bytes() const { return elements_.size() + (ends_.size() + 1) * sizeof(uint32_t); }
  // Also starts a new array.
  std::string Finish();

 private:
  std::string elements_;
  std::vector<uint32_t> ends_;
};

struct Field {
  Type type;
  Datum datum;
  std::string_view name;  // Empty for the default: f1, f2 and so on.
};

std::string MakeRecord(std::span<const Field> fields);
std::vector<Field> FieldsOf(std::string_view record);

// No string, array, record or JSON value may be made larger.
inline constexpr size_t kMaxValueBytes = size_t{256} << 20;
Status CheckValueSize(size_t bytes);  // 54000.

}  // namespace colonnade
