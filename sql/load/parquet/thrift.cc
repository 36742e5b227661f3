#include "sql/load/parquet/thrift.h"

namespace colonnade::sql::parquet {
namespace {

constexpr int kMaxDepth = 32;

}  // namespace

enum class ThriftValue::Kind : uint8_t {
  kTrue = 1,
  kFalse,
  kByte,
  kInt16,
  kInt32,
  kInt64,
  kDouble,
  kBinary,
  kList,
  kSet,
  kMap,
  kStruct,
};

ThriftValue ThriftValue::Root(tablet::ByteReader& in) { return {in, Kind::kStruct, 0}; }

bool ThriftValue::Take(bool is_expected_kind) {
  is_read_ = true;
  return in_.Require(is_expected_kind && depth_ < kMaxDepth);
}

bool ThriftValue::Boolean() {
  return Take(kind_ == Kind::kTrue || kind_ == Kind::kFalse) && kind_ == Kind::kTrue;
}

int64_t ThriftValue::Integer() {
  Take(kind_ >= Kind::kByte && kind_ <= Kind::kInt64);
  return kind_ == Kind::kByte ? in_.Fixed<int8_t>() : in_.SignedVarint();
}

int64_t ThriftValue::Count() {
  const int64_t value = Integer();
  return in_.Require(value >= 0) ? value : 0;
}

std::string_view ThriftValue::Binary() {
  Take(kind_ == Kind::kBinary);
  return in_.Bytes(in_.Varint());
}

void ThriftValue::ForEachField(const std::function<void(int, ThriftValue&)>& visit) {
  Take(kind_ == Kind::kStruct);
  int16_t id = 0;
  while (const uint8_t head = in_.Byte()) {
    id = head >> 4 == 0 ? in_.SignedVarint() : id + (head >> 4);
    ThriftValue value(in_, static_cast<Kind>(head & 15), depth_ + 1);
    visit(id, value);
    value.SkipIfUnread();
  }
}

// A field has its truth in its kind, but an element has a byte for it.
ThriftValue ThriftValue::Element(uint8_t kind) {
  const bool is_boolean = Kind{kind} == Kind::kTrue || Kind{kind} == Kind::kFalse;
  return {in_, is_boolean ? Kind::kByte : Kind{kind}, depth_ + 1};
}

void ThriftValue::ForEachElement(const std::function<void(ThriftValue&)>& visit) {
  Take(kind_ == Kind::kList || kind_ == Kind::kSet);
  const uint8_t head = in_.Byte();
  for (uint64_t left = head >> 4 == 15 ? in_.Varint() : head >> 4; left > 0 && in_.ok(); --left) {
    ThriftValue element = Element(head & 15);
    visit(element);
    element.SkipIfUnread();
  }
}

void ThriftValue::SkipIfUnread() {
  if (is_read_ || !Take(kind_ >= Kind::kTrue && kind_ <= Kind::kStruct)) return;
  if (kind_ >= Kind::kByte && kind_ <= Kind::kInt64) Integer();
  if (kind_ == Kind::kDouble) in_.Bytes(sizeof(double));
  if (kind_ == Kind::kBinary) Binary();
  if (kind_ == Kind::kList || kind_ == Kind::kSet) ForEachElement([](ThriftValue&) {});
  if (kind_ == Kind::kStruct) ForEachField([](int, ThriftValue&) {});
  if (kind_ != Kind::kMap) return;
  uint64_t left = in_.Varint();
  for (const uint8_t kinds = left == 0 ? 0 : in_.Byte(); left > 0 && in_.ok(); --left) {
    Element(kinds >> 4).SkipIfUnread();
    Element(kinds & 15).SkipIfUnread();
  }
}

}  // namespace colonnade::sql::parquet
