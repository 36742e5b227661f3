#include "base/types/type_name.h"

#include <algorithm>
#include <utility>

#include "base/ids.h"
#include "base/types/reg.h"

namespace colonnade {
namespace {

// PostgreSQL counts a value's length word in the modifier of strings and numerics.
constexpr int32_t kLengthBytes = 4;
constexpr int32_t kAllIntervalFields = 0x7FFF;

struct TypeInfo {
  TypeId id;
  std::string_view name;
  std::string_view short_name;
  TypeCategory category;
  uint32_t array_oid;  // Zero for none.
  int16_t length;
};

constexpr TypeInfo kTypes[] = {
    {TypeId::kBoolean, "boolean", "bool", TypeCategory::kBoolean, 1000, 1},
    {TypeId::kSmallint, "smallint", "int2", TypeCategory::kNumber, 1005, 2},
    {TypeId::kInteger, "integer", "int4", TypeCategory::kNumber, 1007, 4},
    {TypeId::kBigint, "bigint", "int8", TypeCategory::kNumber, 1016, 8},
    {TypeId::kNumeric, "numeric", "numeric", TypeCategory::kNumber, 1231, -1},
    {TypeId::kReal, "real", "float4", TypeCategory::kNumber, 1021, 4},
    {TypeId::kDouble, "double precision", "float8", TypeCategory::kNumber, 1022, 8},
    {TypeId::kText, "text", "text", TypeCategory::kString, 1009, -1},
    {TypeId::kVarchar, "character varying", "varchar", TypeCategory::kString, 1015, -1},
    {TypeId::kChar, "character", "bpchar", TypeCategory::kString, 1014, -1},
    {TypeId::kDate, "date", "date", TypeCategory::kDateTime, 1182, 4},
    {TypeId::kTime, "time without time zone", "time", TypeCategory::kDateTime, 1183, 8},
    {TypeId::kTimestamp, "timestamp without time zone", "timestamp", TypeCategory::kDateTime, 1115,
     8},
    {TypeId::kTimestampTz, "timestamp with time zone", "timestamptz", TypeCategory::kDateTime, 1185,
     8},
    {TypeId::kInterval, "interval", "interval", TypeCategory::kTimespan, 1187, 16},
    {TypeId::kBytea, "bytea", "bytea", TypeCategory::kOther, 1001, -1},
    {TypeId::kUuid, "uuid", "uuid", TypeCategory::kOther, 2951, 16},
    {TypeId::kJson, "json", "json", TypeCategory::kOther, 199, -1},
    {TypeId::kJsonb, "jsonb", "jsonb", TypeCategory::kOther, 3807, -1},
    {TypeId::kRecord, "record", "record", TypeCategory::kOther, 2287, -1},
    {TypeId::kUnknown, "unknown", "unknown", TypeCategory::kUnknown, 0, -2},
    {TypeId::kVoid, "void", "void", TypeCategory::kOther, 0, 4},
    {TypeId::kSingleChar, "\"char\"", "char", TypeCategory::kOther, 1002, 1},
    {TypeId::kName, "name", "name", TypeCategory::kString, 1003, 64},
    {TypeId::kOid, "oid", "oid", TypeCategory::kNumber, 1028, 4},
    {TypeId::kRegproc, "regproc", "regproc", TypeCategory::kNumber, 1008, 4},
    {TypeId::kRegclass, "regclass", "regclass", TypeCategory::kNumber, 2210, 4},
    {TypeId::kRegtype, "regtype", "regtype", TypeCategory::kNumber, 2211, 4},
    {TypeId::kRegnamespace, "regnamespace", "regnamespace", TypeCategory::kNumber, 4090, 4},
    {TypeId::kRegrole, "regrole", "regrole", TypeCategory::kNumber, 4097, 4},
    {TypeId::kInt2Vector, "int2vector", "int2vector", TypeCategory::kArray, 0, -1},
    {TypeId::kOidVector, "oidvector", "oidvector", TypeCategory::kArray, 0, -1},
};

constexpr std::pair<std::string_view, TypeId> kAliases[] = {
    {"int", TypeId::kInteger},          {"decimal", TypeId::kNumeric}, {"dec", TypeId::kNumeric},
    {"float", TypeId::kDouble},         {"double", TypeId::kDouble},   {"char", TypeId::kChar},
    {"char varying", TypeId::kVarchar},
};

constexpr std::string_view kUnsupportedTypes[] = {
    "bigserial", "bit",       "bit varying",
    "box",       "cidr",      "circle",
    "daterange", "inet",      "int4range",
    "int8range", "jsonpath",  "line",
    "lseg",      "macaddr",   "money",
    "numrange",  "path",      "point",
    "polygon",   "serial",    "serial2",
    "serial4",   "serial8",   "smallserial",
    "timetz",    "tsquery",   "time with time zone",
    "tsrange",   "tstzrange", "tsvector",
    "varbit",    "xml",
};

const TypeInfo& InfoOf(TypeId id) {
  const auto* info = std::ranges::find(kTypes, id, &TypeInfo::id);
  CHECK(info != std::end(kTypes));
  return *info;
}

Result<TypeId> FindTypeId(std::string_view name) {
  for (const auto& [alias, id] : kAliases) {
    if (name == alias) return id;
  }
  for (const TypeInfo& info : kTypes) {
    if (name == info.name || name == info.short_name) return info.id;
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
  return std::string(InfoOf(type.id).name) + (type.array && !type.is_vector() ? "[]" : "");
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
         type.is(TypeId::kInterval) || type.is(TypeId::kBoolean) || type.is(TypeId::kOid);
}

uint32_t OidOf(Type type) {
  return type.array && !type.is_vector() ? InfoOf(type.id).array_oid : Raw(type.id);
}

int32_t ModifierOf(Type type) {
  if (type.precision < 0) return -1;
  if (type.id == TypeId::kNumeric) return (type.precision << 16 | type.scale) + kLengthBytes;
  if (type.id == TypeId::kInterval) return kAllIntervalFields << 16 | type.precision;
  return type.precision + (CategoryOf(type.element()) == TypeCategory::kString ? kLengthBytes : 0);
}

std::optional<Type> TypeWithOid(uint32_t oid, int32_t modifier) {
  const auto* info = std::ranges::find_if(kTypes, [oid](const TypeInfo& one) {
    return oid != 0 && (oid == Raw(one.id) || oid == one.array_oid);
  });
  if (info == std::end(kTypes)) return std::nullopt;
  Type type = info->id;
  type.array = oid == info->array_oid || type.is_vector();
  if (modifier < 0) return type;
  if (type.id == TypeId::kNumeric && modifier >= kLengthBytes) {
    type.precision = (modifier - kLengthBytes) >> 16;
    type.scale = static_cast<int8_t>(modifier - kLengthBytes);
  } else if (type.id == TypeId::kChar || type.id == TypeId::kVarchar) {
    type.precision = std::max(modifier - kLengthBytes, -1);
  } else if (type.id != TypeId::kDate && (info->category == TypeCategory::kDateTime ||
                                          info->category == TypeCategory::kTimespan)) {
    type.precision = modifier & 0xFFFF;
  }
  return type;
}

int16_t LengthOf(Type type) { return type.array ? int16_t{-1} : InfoOf(type.id).length; }

std::vector<Type> AllTypes() {
  std::vector<Type> types;
  for (const TypeInfo& info : kTypes) {
    types.push_back(*TypeWithOid(Raw(info.id)));
    if (info.array_oid != 0) types.push_back(*TypeWithOid(info.array_oid));
  }
  return types;
}

bool IsStorable(Type type) {
  return !type.is_vector() && !IsReg(type.element()) && type.id != TypeId::kVoid;
}

Result<Type> FindType(std::string_view name, std::span<const int32_t> modifiers) {
  Type type = TRY(FindTypeId(name));
  type.array = type.is_vector();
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
