#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "tablet/encoding/bytes.h"

namespace colonnade::sql::parquet {

// Writes one struct in Thrift's compact protocol, and ends it when it goes away. Ids rise by at
// most 15 at a time, and a nested struct goes away before its parent is written to again.
class ThriftWriter {
 public:
  explicit ThriftWriter(tablet::ByteWriter& out) : out_(out) {}
  ThriftWriter(const ThriftWriter&) = delete;
  ~ThriftWriter() { out_.Byte(0); }

  ThriftWriter& Boolean(int id, bool value) { return Head(id, value ? 1 : 2); }
  ThriftWriter& Byte(int id, uint8_t value) {
    Head(id, 3).out_.Byte(value);
    return *this;
  }
  ThriftWriter& Int32(int id, int32_t value) { return Head(id, kInt32).Element(value); }
  ThriftWriter& Int64(int id, int64_t value) { return Head(id, 6).Element(value); }
  ThriftWriter& Binary(int id, std::string_view bytes) { return Head(id, kBinary).Element(bytes); }
  ThriftWriter Struct(int id) { return ThriftWriter(Head(id, kStruct).out_); }

  // A list is followed by that many calls of Element, or structs.
  static constexpr uint8_t kInt32 = 5;
  static constexpr uint8_t kBinary = 8;
  static constexpr uint8_t kStruct = 12;
  ThriftWriter& List(int id, uint8_t kind, size_t count) {
    Head(id, 9).out_.Byte(0xF0 | kind);
    out_.Varint(count);
    return *this;
  }
  ThriftWriter& Element(int64_t value) {
    out_.SignedVarint(value);
    return *this;
  }
  ThriftWriter& Element(std::string_view bytes) {
    out_.Varint(bytes.size());
    out_.Bytes(bytes);
    return *this;
  }

 private:
  ThriftWriter& Head(int id, uint8_t kind) {
    out_.Byte((id - last_id_) << 4 | kind);
    last_id_ = id;
    return *this;
  }

  tablet::ByteWriter& out_;
  int last_id_ = 0;
};

}  // namespace colonnade::sql::parquet
