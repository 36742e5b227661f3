#include "sql/function/builtins.h"

#include "sql/aggregate/builtins.h"

namespace colonnade::sql {

void RegisterBuiltins(FunctionRegistry& registry) {
  registry.BeginFamily("Comparison");
  RegisterComparison(registry);
  registry.BeginFamily("Numbers");
  RegisterArithmetic(registry);
  registry.BeginFamily("Patterns");
  RegisterLike(registry);
  RegisterAggregates(registry);
}

}  // namespace colonnade::sql
