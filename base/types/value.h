#pragma once

#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "base/types/physical.h"
#include "base/types/type.h"

namespace colonnade {

// One typed value that owns its bytes: a constant, a parameter, a bound. Rows travel in vectors.
class Value {
 public:
  Value() = default;  // A NULL of unknown type.
  static Value Null(Type type) {
    Value value;
    value.type_ = type;
    return value;
  }
  // T is the C++ type of `type.physical()`.
  template <typename T>
  static Value Of(Type type, const T& content) {
    CHECK(sizeof(T) == WidthOf(type.physical()));
    if constexpr (std::is_same_v<T, StringRef>) {
      return OfBytes(type, std::string(content.view()));
    } else {
      return OfBytes(type, std::string(reinterpret_cast<const char*>(&content), sizeof(T)));
    }
  }
  // The string itself for Physical::kString, and otherwise the value's bytes in memory.
  static Value OfBytes(Type type, std::string bytes) {
    Value value = Null(type);
    value.null_ = false;
    value.bytes_ = std::move(bytes);
    return value;
  }
  static Value Boolean(bool content) { return Of<uint8_t>(TypeId::kBoolean, content); }
  static Value Integer(int32_t content) { return Of(TypeId::kInteger, content); }
  static Value Bigint(int64_t content) { return Of(TypeId::kBigint, content); }
  static Value Double(double content) { return Of(TypeId::kDouble, content); }
  static Value Text(std::string content) { return OfBytes(TypeId::kText, std::move(content)); }

  Type type() const { return type_; }
  bool is_null() const { return null_; }
  const std::string& bytes() const { return bytes_; }
  // A StringRef from here lives no longer than this value.
  template <typename T>
  T get() const {
    if constexpr (std::is_same_v<T, StringRef>) {
      return StringRef(bytes_);
    } else {
      CHECK(bytes_.size() == sizeof(T));
      T content;
      std::memcpy(&content, bytes_.data(), sizeof(T));
      return content;
    }
  }

  // The same type and the same bytes, which is stricter than SQL's equality.
  friend bool operator==(const Value&, const Value&) = default;

 private:
  Type type_;
  bool null_ = true;
  std::string bytes_;
};

}  // namespace colonnade
