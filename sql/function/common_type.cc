#include <optional>

#include "base/types/type_name.h"
#include "sql/function/number/decimal_type.h"
#include "sql/function/resolve.h"

namespace colonnade::sql {
namespace {

bool IsNullLiteral(const Argument& branch) {
  return branch.constant != nullptr && branch.constant->is_null() &&
         branch.type.is(TypeId::kUnknown);
}

// Modifiers last only if every branch prints the same under them.
Type WithSharedModifiers(Type plain, std::span<const Argument> branches) {
  std::optional<Type> shared;
  for (const Argument& branch : branches) {
    if (IsNullLiteral(branch)) continue;
    if (!plain.is(TypeId::kNumeric)) {
      if (WithoutModifiers(branch.type) != plain || shared.value_or(branch.type) != branch.type)
        return plain;
      shared = branch.type;
      continue;
    }
    const std::optional<Type> decimal =
        branch.type.is_decimal() ? branch.type : DecimalTypeOf(branch);
    if (!decimal || shared.value_or(*decimal).scale != decimal->scale) return plain;
    shared = CoveringDecimal(shared.value_or(*decimal), *decimal);
  }
  return shared.value_or(plain);
}

}  // namespace

Result<Type> CommonType(std::span<const Argument> branches, std::string_view construct) {
  std::optional<Type> common;
  for (const Argument& branch : branches) {
    const Type type = WithoutModifiers(branch.type);
    if (type.is(TypeId::kUnknown) || type == common) continue;
    if (common && CategoryOf(*common) != CategoryOf(type)) {
      return Error(sqlstate::kDatatypeMismatch, "{} types {} and {} cannot be matched", construct,
                   TypeName(*common), TypeName(type));
    }
    if (!common || (!IsPreferred(*common) && CanCast(*common, type, CastContext::kImplicit) &&
                    !CanCast(type, *common, CastContext::kImplicit))) {
      common = type;
    }
  }
  if (!common) return Type(TypeId::kText);
  for (const Argument& branch : branches) {
    if (CanCast(branch.type, *common, CastContext::kImplicit)) continue;
    return Error(sqlstate::kCannotCoerce, "{} could not convert type {} to {}", construct,
                 TypeName(branch.type), TypeName(*common));
  }
  return WithSharedModifiers(*common, branches);
}

}  // namespace colonnade::sql
