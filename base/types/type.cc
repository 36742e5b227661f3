#include "base/types/type.h"

#include "base/types/physical.h"

namespace colonnade {

Physical Type::physical() const {
  if (array) return Physical::kString;
  switch (id) {
    case TypeId::kBoolean:
      return Physical::kBool;
    case TypeId::kSmallint:
      return Physical::kInt16;
    case TypeId::kInteger:
    case TypeId::kDate:
      return Physical::kInt32;
    case TypeId::kBigint:
    case TypeId::kOid:
    case TypeId::kTime:
    case TypeId::kTimestamp:
    case TypeId::kTimestampTz:
      return Physical::kInt64;
    case TypeId::kUuid:
      return Physical::kInt128;
    case TypeId::kReal:
      return Physical::kFloat;
    case TypeId::kDouble:
      return Physical::kDouble;
    case TypeId::kInterval:
      return Physical::kInterval;
    case TypeId::kNumeric:
      if (precision < 0) return Physical::kNumeric;
      return precision <= kMaxInt64Digits ? Physical::kInt64 : Physical::kInt128;
    case TypeId::kBytea:
    case TypeId::kText:
    case TypeId::kJson:
    case TypeId::kUnknown:
    case TypeId::kChar:
    case TypeId::kVarchar:
    case TypeId::kRecord:
    case TypeId::kJsonb:
    case TypeId::kSingleChar:
    case TypeId::kName:
    case TypeId::kInt2Vector:
    case TypeId::kOidVector:
    case TypeId::kRegproc:
    case TypeId::kRegclass:
    case TypeId::kRegtype:
    case TypeId::kRegnamespace:
    case TypeId::kRegrole:
    case TypeId::kVoid:
      return Physical::kString;
  }
  UNREACHABLE();
}

size_t WidthOf(Physical physical) {
  return VisitPhysical(physical, []<typename T>() { return sizeof(T); });
}

}  // namespace colonnade
