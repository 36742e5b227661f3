#include "sql/function/time/days.h"

#include "base/types/type_name.h"

namespace colonnade::sql {

Result<TimeUnit> UnitOf(const Call& call) {
  const std::string_view name = Operand<std::string_view>(call[0])[0];
  if (const std::optional<TimeUnit> unit = FindTimeUnit(name)) return *unit;
  return Error(sqlstate::kInvalidParameterValue, "unit \"{:.40}\" not recognized for type {}", name,
               TypeName(call[1].type()));
}

Error UnsupportedUnit(const Call& call) {
  return {sqlstate::kFeatureNotSupported, "unit \"{}\" not supported for type {}",
          Operand<std::string_view>(call[0])[0], TypeName(call[1].type())};
}

Vector DaysOf(const Vector& moments, FunctionContext& context) {
  const Vector flat = moments.Flatten();
  if (flat.type().id == TypeId::kDate) return flat;
  return *MapDense<int32_t, int64_t>({{&flat, 1}, flat.size(), TypeId::kDate, context},
                                     [](int64_t timestamp) { return TimestampToDate(timestamp); });
}

}  // namespace colonnade::sql
