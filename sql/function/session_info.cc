#include "base/types/binary_text.h"
#include "base/types/reg.h"
#include "base/types/type_name.h"
#include "sql/function/builtins.h"
#include "sql/function/kernel.h"

namespace colonnade::sql {
namespace {

template <std::string Session::* kField>
Result<Vector> NameInSession(const Call& call) {
  return Vector::Constant(Value::OfBytes(TypeId::kName, call.context.session().*kField), call.rows);
}

Result<Vector> TypeOfArgument(const Call& call) {
  const Type type = call[0].type();
  return Vector::Constant(Value::OfBytes(TypeId::kRegtype, MakeReg(OidOf(type), TypeName(type))),
                          call.rows);
}

Result<Vector> RandomUuid(const Call& call) {
  Random& random = call.context.random();
  return Map(call, [&] {
    // Six bits say that it is of version 4 and of RFC 4122's variant.
    const uint64_t high = (random.Next() & ~uint64_t{0xF000}) | 0x4000;
    return UuidFromBits(UInt128{high} << 64 | random.Next() >> 2 | uint64_t{1} << 63);
  });
}

Status KeepUnknown(BoundFunction& bound, std::span<const Argument> arguments) {
  bound.argument_types[0] = arguments[0].type;
  return Ok();
}

}  // namespace

void RegisterSessionInfo(FunctionRegistry& registry) {
  registry.Define("current_user", "The role whose privileges apply.", kStable)
      .Add("-> name", NameInSession<&Session::user>)
      .Alias("current_role")
      .Alias("user");
  registry.Define("session_user", "The session's user, whatever SET ROLE says.", kStable)
      .Add("-> name", NameInSession<&Session::session_user>);
  registry.Define("current_database", "The session's database.", kStable)
      .Add("-> name", NameInSession<&Session::database>)
      .Alias("current_catalog");
  registry.Define("pg_typeof", "The argument's type.", kAcceptsNulls)
      .Add("any -> regtype", TypeOfArgument, KeepUnknown);
  registry.Define("gen_random_uuid", "A random UUID of version 4. Not for secrets.", kVolatile)
      .Add("-> uuid", RandomUuid);
}

}  // namespace colonnade::sql
