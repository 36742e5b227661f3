#include "base/types/well_formed.h"

#include <cstdint>
#include <string>
#include <utility>

#include "base/types/composite.h"
#include "base/types/json.h"
#include "base/types/numeric.h"

namespace colonnade {
namespace {

// Without a default, so that the compiler points here when a type is added.
bool IsKnownTypeId(TypeId id) {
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

// base/types/composite.h describes the frame.
bool IsSafeArray(Type element, std::string_view bytes) {
  constexpr size_t kWord = sizeof(uint32_t);
  if (bytes.size() < kWord) return bytes.empty();
  const size_t count = FromBytes<uint32_t>(bytes.substr(bytes.size() - kWord));
  if ((count + 1) * kWord > bytes.size()) return false;
  const size_t frame = bytes.size() - (count + 1) * kWord;
  for (size_t i = 0, begin = 0; i < count; ++i) {
    const size_t end = FromBytes<uint32_t>(bytes.substr(frame + i * kWord)) & INT32_MAX;
    if (end < std::exchange(begin, end) || end > frame) return false;
    const Datum datum = ArrayView(bytes)[i];
    if (datum && !IsSafeToCompare(element, *datum)) return false;
  }
  return true;
}

}  // namespace

bool IsWellFormed(Type type) {
  return IsKnownTypeId(type.id) &&
         (type.id != TypeId::kNumeric || type.precision <= Type::kMaxNumericDigits);
}

bool IsSafeToCompare(Type type, std::string_view bytes) {
  if (type.id == TypeId::kRecord) return false;
  if (type.array) return IsSafeArray(type.element(), bytes);
  if (type.id == TypeId::kJsonb) {
    const Result<std::string> canonical = ToJsonb(bytes);
    return canonical.ok() && *canonical == bytes;
  }
  if (type.physical() == Physical::kString) return true;
  if (bytes.size() != WidthOf(type.physical())) return false;
  if (type.id != TypeId::kNumeric) return true;
  const Numeric number = NumericFromBytes(type, bytes);
  return FitsDigits(number.coefficient, Type::kMaxNumericDigits) && number.scale >= INT8_MIN &&
         number.scale <= kMaxNumericScale;
}

}  // namespace colonnade
