#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "tablet/encoding/bytes.h"

namespace colonnade::sql::parquet {

// One value in Thrift's compact protocol. Reading it as what it is not fails the byte reader, and
// a value that nobody reads is skipped.
class ThriftValue {
 public:
  static ThriftValue Root(tablet::ByteReader& in);

  bool Boolean();
  int64_t Integer();
  int64_t Count();  // An integer that is not negative.
  std::string_view Binary();
  void ForEachField(const std::function<void(int id, ThriftValue& value)>& visit);
  void ForEachElement(const std::function<void(ThriftValue& element)>& visit);

 private:
  enum class Kind : uint8_t;

  ThriftValue(tablet::ByteReader& in, Kind kind, int depth) : in_(in), kind_(kind), depth_(depth) {}
  bool Take(bool is_expected_kind);
  ThriftValue Element(uint8_t kind);
  void SkipIfUnread();

  tablet::ByteReader& in_;
  Kind kind_;
  int depth_;
  bool is_read_ = false;
};

}  // namespace colonnade::sql::parquet
