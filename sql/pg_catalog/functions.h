#pragma once

#include <optional>
#include <string>

#include "sql/function/builtins.h"
#include "sql/function/kernel.h"
#include "sql/pg_catalog/directory.h"

namespace colonnade::sql::pg_catalog {

// Each is in the file of its name.
void RegisterDefinitionFunctions(FunctionRegistry& registry);
void RegisterObjectFunctions(FunctionRegistry& registry);
void RegisterPrivilegeFunctions(FunctionRegistry& registry);
void RegisterServerFunctions(FunctionRegistry& registry);

using MaybeText = std::optional<std::string>;

// Like Scalar, for a function whose first parameter is the Directory.
template <auto kCompute>
Result<Vector> WithDirectory(const Call& call) {
  const Directory directory = TRY(Directory::Of(call.context.session()));
  return [&]<typename Return, typename... Parameters>(Return (*)(const Directory&, Parameters...)) {
    return Map(call, [&](Parameters... values) { return kCompute(directory, values...); });
  }(kCompute);
}

inline Result<Vector> AlwaysNull(const Call& call) {
  return Vector::Constant(Value::Null(call.result_type), call.rows);
}

}  // namespace colonnade::sql::pg_catalog
