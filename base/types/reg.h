#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/types/type.h"

// regclass and its kin: an OID that prints as a name. A value holds both, as eight hexadecimal
// digits and then the name, so that it sorts by OID and only the cast that makes it needs a
// catalog.
namespace colonnade {

constexpr bool IsReg(Type type) {
  return type.is(TypeId::kRegclass) || type.is(TypeId::kRegtype) || type.is(TypeId::kRegproc) ||
         type.is(TypeId::kRegnamespace) || type.is(TypeId::kRegrole);
}
constexpr bool IsOidOrReg(Type type) { return type.is(TypeId::kOid) || IsReg(type); }

// Without a name it prints as its number.
std::string MakeReg(uint32_t oid, std::string_view name = {});
uint32_t RegOid(std::string_view bytes);
std::string_view RegName(std::string_view bytes);

}  // namespace colonnade
