#include "tablet/encoding/type_codec.h"

#include "base/ids.h"
#include "base/types/well_formed.h"

namespace colonnade::tablet {
namespace {

constexpr uint64_t kIsArray = 1;
constexpr uint64_t kHasModifiers = 2;
constexpr int kFlagBits = 2;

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
  return in.Require(IsWellFormed(type)) ? type : Type();
}

}  // namespace colonnade::tablet
