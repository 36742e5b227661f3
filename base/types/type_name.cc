#include "base/types/type_name.h"

#include <algorithm>
#include <utility>

namespace colonnade {
namespace {

struct TypeInfo {
  TypeId id;
  std::string_view name;
  std::string_view short_name;
  TypeCategory category;
};

constexpr TypeInfo kTypes[] = {
    {TypeId::kBoolean, "boolean", "bool", TypeCategory::kBoolean},
    {TypeId::kSmallint, "smallint", "int2", TypeCategory::kNumber},
    {TypeId::kInteger, "integer", "int4", TypeCategory::kNumber},
    {TypeId::kBigint, "bigint", "int8", TypeCategory::kNumber},
    {TypeId::kNumeric, "numeric", "numeric", TypeCategory::kNumber},
    {TypeId::kReal, "real", "float4", TypeCategory::kNumber},
    {TypeId::kDouble, "double precision", "float8", TypeCategory::kNumber},
    {TypeId::kText, "text", "text", TypeCategory::kString},
    {TypeId::kVarchar, "character varying", "varchar", TypeCategory::kString},
    {TypeId::kChar, "character", "bpchar", TypeCategory::kString},
    {TypeId::kDate, "date", "date", TypeCategory::kDateTime},
    {TypeId::kTime, "time without time zone", "time", TypeCategory::kDateTime},
    {TypeId::kTimestamp, "timestamp without time zone", "timestamp", TypeCategory::kDateTime},
    {TypeId::kTimestampTz, "timestamp with time zone", "timestamptz", TypeCategory::kDateTime},
    {TypeId::kInterval, "interval", "interval", TypeCategory::kTimespan},
    {TypeId::kBytea, "bytea", "bytea", TypeCategory::kOther},
    {TypeId::kUuid, "uuid", "uuid", TypeCategory::kOther},
    {TypeId::kJson, "json", "json", TypeCategory::kOther},
    {TypeId::kJsonb, "jsonb", "jsonb", TypeCategory::kOther},
    {TypeId::kRecord, "record", "record", TypeCategory::kOther},
    {TypeId::kUnknown, "unknown", "unknown", TypeCategory::kUnknown},
};

constexpr std::pair<std::string_view, TypeId> kAliases[] = {
    {"int", TypeId::kInteger},  {"decimal", TypeId::kNumeric},      {"dec", TypeId::kNumeric},
    {"float", TypeId::kDouble}, {"double", TypeId::kDouble},        {"char", TypeId::kChar},
    {"name", TypeId::kText},    {"char varying", TypeId::kVarchar},
};

constexpr std::string_view kUnsupportedTypes[] = {
    "bigserial", "bit",       "bit varying", "box",       "cidr",     "circle",
    "daterange", "inet",      "int4range",   "int8range", "jsonpath", "line",
    "lseg",      "macaddr",   "money",       "numrange",  "oid",      "path",
    "point",     "polygon",   "regclass",    "regtype",   "serial",   "serial2",
    "serial4",   "serial8",   "smallserial", "timetz",    "tsquery",  "time with time zone",
    "tsrange",   "tstzrange", "tsvector",    "varbit",    "xml",
};

const TypeInfo& InfoOf(TypeId id) {
  const auto* info = std::ranges::find(kTypes, id, &TypeInfo::id);
  CHECK(info != std::end(kTypes));
  return *info;
}

Result<TypeId> FindTypeId(std::string_view name) {
  for (const TypeInfo& info : kTypes) {
    if (name == info.name || name == info.short_name) return info.id;
  }
  for (const auto& [alias, id] : kAliases) {
    if (name == alias) return id;
  }
  if (std::ranges::count(kUnsupportedTypes, name) > 0) {
    return Error(sqlstate::kFeatureNotSupported, "type {} is not supported", name);
  }
  return Error(sqlstate::kUndefinedObject, "type \"{}\" does not exist", name);
}

Result<Type> DecimalType(int32_t precision, int32_t scale) {
  constexpr int32_t kPostgresLimit = 1000;
  if (precision < 1 || precision > kPostgresLimit) {
    return Error(sqlstate::kInvalidParameterValue, "NUMERIC precision {} must be between 1 and {}",
                 precision, Type::kMaxNumericDigits);
  }
  if (precision > Type::kMaxNumericDigits || scale < 0 || scale > precision) {
    return Error(sqlstate::kFeatureNotSupported, "numeric({},{}) is not supported", precision,
                 scale)
        .WithHint("The precision is at most 38, and the scale lies between 0 and the precision.");
  }
  return Type::Decimal(precision, static_cast<int8_t>(scale));
}

Result<Type> FloatType(int32_t bits) {
  if (bits < 1 || bits > 53) {
    return Error(sqlstate::kInvalidParameterValue,
                 "precision for type float must be between 1 and 53 bits");
  }
  return Type(bits <= 24 ? TypeId::kReal : TypeId::kDouble);
}

}  // namespace

std::string TypeName(Type type) {
  return std::string(InfoOf(type.id).name) + (type.array ? "[]" : "");
}

std::string TypeNameWithModifiers(Type type) {
  if (type.precision < 0 && type.id == TypeId::kChar) return type.array ? "bpchar[]" : "bpchar";
  std::string name = TypeName(type);
  if (type.precision < 0) return name;
  const std::string modifiers = type.id == TypeId::kNumeric
                                    ? fmt::format("({},{})", type.precision, int{type.scale})
                                    : fmt::format("({})", type.precision);
  return name.insert(std::min(name.find(" with"), InfoOf(type.id).name.size()), modifiers);
}

std::string_view ShortTypeName(Type type) { return InfoOf(type.id).short_name; }

TypeCategory CategoryOf(Type type) {
  return type.array ? TypeCategory::kArray : InfoOf(type.id).category;
}

bool IsPreferred(Type type) {
  return type.is(TypeId::kDouble) || type.is(TypeId::kText) || type.is(TypeId::kTimestampTz) ||
         type.is(TypeId::kInterval) || type.is(TypeId::kBoolean);
}

Result<Type> FindType(std::string_view name, std::span<const int32_t> modifiers) {
  Type type = TRY(FindTypeId(name));
  if (modifiers.empty()) {
    if (type.id == TypeId::kChar && name != "bpchar") type.precision = 1;
    return type;
  }
  if (modifiers.size() > (type.id == TypeId::kNumeric ? 2 : 1)) {
    return Error(sqlstate::kInvalidParameterValue, "invalid type modifier");
  }
  if (name == "float") return FloatType(modifiers[0]);
  switch (type.id) {
    case TypeId::kNumeric:
      return DecimalType(modifiers[0], modifiers.size() == 2 ? modifiers[1] : 0);
    case TypeId::kChar:
    case TypeId::kVarchar:
      if (modifiers[0] < 1 || modifiers[0] > kMaxCharLength) {
        return Error(sqlstate::kInvalidParameterValue,
                     "length for type {} must be between 1 and {}", name, kMaxCharLength);
      }
      type.precision = modifiers[0];
      return type;
    case TypeId::kTime:
    case TypeId::kTimestamp:
    case TypeId::kTimestampTz:
    case TypeId::kInterval:
      if (modifiers[0] < 0) {
        return Error(sqlstate::kInvalidParameterValue, "precision of {} must not be negative",
                     name);
      }
      type.precision = std::min(modifiers[0], 6);
      return type;
    default:
      return Error(sqlstate::kSyntaxError, "type modifier is not allowed for type \"{}\"", name);
  }
}

}  // namespace colonnade
