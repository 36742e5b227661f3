#include "base/types/binary_text.h"
#include "base/types/type_name.h"
#include "sql/function/builtins.h"
#include "sql/function/kernel.h"

namespace colonnade::sql {
namespace {

Result<Vector> Always(const Call& call, std::string text) {
  return Vector::Constant(Value::Text(std::move(text)), call.rows);
}

Result<Vector> CurrentSchema(const Call& call) {
  const std::vector<std::string>& path = call.context.session().search_path;
  return Vector::Constant(path.empty() ? Value::Null(TypeId::kText) : Value::Text(path[0]),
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
  registry.Define("current_user", "The session's user.", kStable)
      .Add("-> text", [](const Call& call) { return Always(call, call.context.session().user); })
      .Alias("current_role")
      .Alias("session_user")
      .Alias("user");
  registry.Define("current_database", "The session's database.", kStable)
      .Add("-> text",
           [](const Call& call) { return Always(call, call.context.session().database); })
      .Alias("current_catalog");
  registry.Define("current_schema", "The first schema of the search path.", kStable)
      .Add("-> text", CurrentSchema);
  registry.Define("pg_typeof", "The name of the argument's type.", kAcceptsNulls)
      .Add(
          "any -> text", [](const Call& call) { return Always(call, TypeName(call[0].type())); },
          KeepUnknown);
  registry.Define("gen_random_uuid", "A random UUID of version 4. Not for secrets.", kVolatile)
      .Add("-> uuid", RandomUuid);
}

}  // namespace colonnade::sql
