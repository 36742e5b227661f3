#include "tablet/encoding/type_codec.h"

#include "base/ids.h"

namespace colonnade::tablet {
namespace {

constexpr uint64_t kIsArray = 1;
constexpr uint64_t kHasModifiers = 2;
constexpr int kFlagBits = 2;

// Without a default, so that the compiler points here when a type is added.
bool IsKnown(TypeId id) {
  using enum TypeId;
  // clang-format off
  switch (id) {
    case kBoolean: case kBytea: case kBigint: case kSmallint: case kInteger: case kText: case kJson:
    case kReal: case kDouble: case kUnknown: case kChar: case kVarchar: case kDate: case kTime:
    case kTimestamp: case kTimestampTz: case kInterval: case kNumeric: case kRecord: case kUuid:
    case kJsonb: case kSingleChar: case kName: case kOid: case kInt2Vector: case kOidVector:
    case kRegproc: case kRegclass: case kRegtype: case kRegnamespace: case kRegrole: case kVoid:
      return true;
  }
  // clang-format on
  return false;
}

}  // namespace

void WriteType(Type type, ByteWriter& out) {
  const bool has_modifiers = type.precision != -1 || type.scale != 0;
  out.Varint(uint64_t{Raw(type.id)} << kFlagBits | (type.array ? kIsArray : 0) |
             (has_modifiers ? kHasModifiers : 0));
  if (!has_modifiers) return;
  out.Varint(type.precision + int64_t{1});
  out.Fixed(type.scale);
}

Type ReadType(ByteReader& in) {
  const uint64_t head = in.VarintUpTo(uint64_t{UINT16_MAX} << kFlagBits);
  Type type = Type(static_cast<TypeId>(head >> kFlagBits)).WithArray((head & kIsArray) != 0);
  if ((head & kHasModifiers) != 0) {
    const bool is_numeric = type.id == TypeId::kNumeric;
    type.precision = in.VarintUpTo(is_numeric ? Type::kMaxNumericDigits + 1 : INT32_MAX) - 1;
    type.scale = in.Fixed<int8_t>();
  }
  return in.Require(IsKnown(type.id)) ? type : Type();
}

}  // namespace colonnade::tablet
