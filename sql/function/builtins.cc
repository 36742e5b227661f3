#include "sql/function/builtins.h"

#include "sql/aggregate/builtins.h"

namespace colonnade::sql {

void RegisterBuiltins(FunctionRegistry& registry) {
  registry.BeginFamily("Comparison");
  RegisterComparison(registry);
  registry.BeginFamily("Numbers");
  RegisterArithmetic(registry);
  RegisterRounding(registry);
  RegisterMathematics(registry);
  registry.BeginFamily("Strings");
  RegisterConcatenation(registry);
  RegisterStrings(registry);
  RegisterEncodings(registry);
  registry.BeginFamily("Patterns");
  RegisterLike(registry);
  registry.BeginFamily("Dates and times");
  RegisterTimeArithmetic(registry);
  RegisterExtract(registry);
  RegisterTruncate(registry);
  RegisterMoments(registry);
  registry.BeginFamily("Session");
  RegisterSessionInfo(registry);
  RegisterAggregates(registry);
}

}  // namespace colonnade::sql
