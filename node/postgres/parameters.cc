#include "node/postgres/parameters.h"

#include <optional>
#include <string>

#include "base/types/binary_format.h"
#include "base/types/datetime.h"
#include "base/types/reg.h"
#include "base/types/text_input.h"
#include "base/types/time_zone.h"
#include "base/types/type_name.h"
#include "base/types/utf8.h"

namespace colonnade::node::postgres {
namespace {

Result<Value> DecodeText(std::string_view text, Type type, const TimeZone& zone,
                         int64_t now_micros) {
  TRY(ValidateUtf8(text));
  // The binder looks a name up, in the catalog that the statement sees.
  if (IsReg(type.element())) return Value::OfBytes(TypeId::kUnknown, std::string(text));
  Result<Value> value = ParseValue(text, type, zone);
  if (value.ok() || CategoryOf(type) != TypeCategory::kDateTime) return value;
  const int64_t moment =
      TRY(ParseDateTime(text, type.id, zone, now_micros - kTimestampEpochMicros));
  return type.id == TypeId::kDate ? Value::Of<int32_t>(type, moment) : Value::Of(type, moment);
}

}  // namespace

Result<std::vector<Type>> ParameterTypes(std::span<const uint32_t> oids) {
  std::vector<Type> types;
  for (const uint32_t oid : oids) {
    const std::optional<Type> type = oid == 0 ? Type() : TypeWithOid(oid);
    if (!type) {
      return Error(sqlstate::kFeatureNotSupported,
                   "the type of parameter ${}, with OID {}, is not supported", types.size() + 1,
                   oid);
    }
    types.push_back(*type);
  }
  return types;
}

Result<std::vector<Value>> DecodeParameters(const net::postgres::Bind& bind,
                                            std::span<const Type> types, std::string_view time_zone,
                                            int64_t now_micros) {
  if (!bind.parameter_formats.fits(bind.parameters.size())) {
    return Error(sqlstate::kProtocolViolation,
                 "bind message has {} parameter formats but {} parameters",
                 bind.parameter_formats.list.size(), bind.parameters.size());
  }
  if (bind.parameters.size() != types.size()) {
    return Error(sqlstate::kProtocolViolation,
                 "bind message supplies {} parameters, but prepared statement \"{}\" requires {}",
                 bind.parameters.size(), bind.statement, types.size());
  }
  const TimeZone zone = TRY(TimeZone::FindSetting(time_zone));
  std::vector<Value> values;
  values.reserve(types.size());
  for (size_t i = 0; i < types.size(); ++i) {
    const Datum given = bind.parameters[i];
    Result<Value> value = !given ? Value::Null(types[i])
                          : bind.parameter_formats.binary(i)
                              ? ParseBinary(*given, types[i])
                              : DecodeText(*given, types[i], zone, now_micros);
    if (!value.ok()) return value.error().WithDetail(fmt::format("In parameter ${}.", i + 1));
    values.push_back(*std::move(value));
  }
  return values;
}

}  // namespace colonnade::node::postgres
