#include "sql/pg_catalog/identifiers.h"

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "base/types/ascii.h"
#include "base/types/numeric.h"
#include "base/types/reg.h"
#include "base/types/text_input.h"
#include "base/types/type_name.h"
#include "catalog/privileges.h"
#include "sql/binder/lookup.h"
#include "sql/function/kernel.h"
#include "sql/parser/keywords.h"
#include "sql/parser/parse.h"
#include "sql/pg_catalog/built_ins.h"
#include "sql/pg_catalog/relations.h"

namespace colonnade::sql::pg_catalog {
namespace {

// Unlike SQL, this takes reserved words and any other characters without quotes.
Result<std::vector<std::string>> SplitName(std::string_view text, size_t most) {
  std::vector<std::string> parts;
  bool closed = true;
  do {
    ConsumeWhile(text, IsSpace);
    std::string& part = parts.emplace_back();
    if (!text.starts_with('"'))
      part = Lowered(ConsumeWhile(text, [](char c) { return c != '.' && !IsSpace(c); }));
    while (closed && Consume(text, '"')) {
      part += ConsumeWhile(text, [](char c) { return c != '"'; });
      closed = Consume(text, '"');
      if (text.starts_with('"')) part += '"';
    }
    ConsumeWhile(text, IsSpace);
  } while (parts.size() < most && Consume(text, '.'));
  if (closed && text.empty() && std::ranges::none_of(parts, &std::string::empty)) return parts;
  return Error(sqlstate::kInvalidName, "invalid name syntax");
}

Result<uint32_t> LookUpRelation(const Directory& directory, std::string_view text) {
  const std::vector<std::string> parts = TRY(SplitName(text, 3));
  if (parts.size() == 3 && parts[0] != directory.session().database) {
    return Error(sqlstate::kFeatureNotSupported, "cross-database references are not supported: {}",
                 text);
  }
  const std::string schema = parts.size() == 1 ? "" : parts[parts.size() - 2];
  if (const std::optional<uint32_t> oid = directory.FindRelation({schema, parts.back()}))
    return *oid;
  return Error(sqlstate::kUndefinedTable, "relation \"{}{}{}\" does not exist", schema,
               schema.empty() ? "" : ".", parts.back());
}

Result<uint32_t> LookUpType(std::string_view text) {
  const auto parsed = ParseExpression(fmt::format("NULL::{}", text));
  if (!parsed.ok() || !(*parsed)->is(ast::Expr::Kind::kCast) ||
      !(*parsed)->args[0]->is(ast::Expr::Kind::kNull)) {
    return Error(sqlstate::kSyntaxError, "invalid type name \"{:.200}\"", text);
  }
  const Result<Type> type = GetType(*(*parsed)->type);
  if (type.ok()) return OidOf(*type);
  return Error(sqlstate::kUndefinedObject, "type \"{:.200}\" does not exist", text);
}

Result<uint32_t> LookUpRoutine(std::string_view text) {
  const std::vector<std::string> parts = TRY(SplitName(text, 2));
  const auto count = parts.size() == 2 && parts[0] != kSchema
                         ? 0
                         : std::ranges::count(AllRoutines(), parts.back(), &Routine::name);
  if (count == 0)
    return Error(sqlstate::kUndefinedFunction, "function \"{}\" does not exist", text);
  if (count > 1)
    return Error(sqlstate::kAmbiguousFunction, "more than one function named \"{}\"", text);
  return std::ranges::find(AllRoutines(), parts.back(), &Routine::name)->oid;
}

// Empty if nothing has the OID.
std::string NameOf(const Directory& directory, TypeId reg_type, uint32_t oid) {
  if (reg_type == TypeId::kRegclass) return directory.Spell(oid);
  if (reg_type == TypeId::kRegtype) return FormatType(oid);
  if (reg_type == TypeId::kRegproc)
    return FindRoutine(oid) == nullptr ? "" : FindRoutine(oid)->name;
  if (reg_type == TypeId::kRegnamespace)
    return directory.NameOfSchema(oid) ? QuoteName(*directory.NameOfSchema(oid)) : "";
  const catalog::Role* role = catalog::FindRole(directory.catalog().access, catalog::RoleId{oid});
  return role == nullptr ? "" : QuoteName(role->name);
}

Result<uint32_t> NumberOf(Type type, std::string_view bytes) {
  if (IsReg(type)) return RegOid(bytes);
  const Int128 number =
      NumericFromBytes(type.is(TypeId::kOid) ? TypeId::kBigint : type, bytes).coefficient;
  if (!type.is(TypeId::kBigint) || (number >= 0 && number <= UINT32_MAX))
    return static_cast<uint32_t>(number);
  return Error(sqlstate::kNumericOutOfRange, "OID out of range");
}

}  // namespace

Result<uint32_t> LookUp(const Directory& directory, TypeId reg_type, std::string_view text) {
  if (text == "-") return 0U;
  if (!text.empty() && std::ranges::all_of(text, IsDigit))
    return RegOid(TRY(ParseValue(text, reg_type)).bytes());
  if (reg_type == TypeId::kRegclass) return LookUpRelation(directory, text);
  if (reg_type == TypeId::kRegtype) return LookUpType(text);
  if (reg_type == TypeId::kRegproc) return LookUpRoutine(text);
  const std::string name = TRY(SplitName(text, 1)).front();
  if (reg_type == TypeId::kRegrole) {
    return static_cast<uint32_t>(TRY(catalog::RoleNamed(directory.catalog().access, name))->id);
  }
  if (const std::optional<uint32_t> oid = directory.FindSchema(name)) return *oid;
  return Error(sqlstate::kUndefinedSchema, "schema \"{}\" does not exist", name);
}

Result<Vector> ConvertIdentifier(const Call& call) {
  const Type from = call[0].type();
  const Type to = call.result_type;
  if (!IsReg(to)) {
    return MapRows(call, [&](size_t row) -> Result<Value> {
      const uint32_t oid = TRY(NumberOf(from, *DatumAt(call[0], row)));
      return to.is(TypeId::kInteger) ? Value::Of(to, oid) : Value::Of<int64_t>(to, oid);
    });
  }
  const Directory directory = TRY(Directory::Of(call.context.session()));
  return MapRows(call, [&](size_t row) -> Result<std::string> {
    const std::string_view bytes = *DatumAt(call[0], row);
    const uint32_t oid =
        TRY(CategoryOf(from) == TypeCategory::kNumber ? NumberOf(from, bytes)
                                                      : LookUp(directory, to.id, bytes));
    return MakeReg(oid, NameOf(directory, to.id, oid));
  });
}

}  // namespace colonnade::sql::pg_catalog
