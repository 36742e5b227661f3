#include "sql/function/builtins.h"

#include "sql/aggregate/builtins.h"
#include "sql/pg_catalog/functions.h"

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
  RegisterRegex(registry);
  registry.BeginFamily("Dates and times");
  RegisterTimeArithmetic(registry);
  RegisterExtract(registry);
  RegisterTruncate(registry);
  RegisterMoments(registry);
  registry.BeginFamily("Formatting");
  RegisterTimeFormat(registry);
  RegisterTimeScan(registry);
  RegisterNumberFormat(registry);
  registry.BeginFamily("Arrays and rows");
  RegisterArrays(registry);
  RegisterRecords(registry);
  registry.BeginFamily("JSON");
  RegisterJsonAccess(registry);
  RegisterJsonBuilding(registry);
  RegisterJsonbEditing(registry);
  registry.BeginFamily("Series");
  RegisterSeries(registry);
  registry.BeginFamily("Session");
  RegisterSequenceFunctions(registry);
  RegisterSettings(registry);
  RegisterSessionInfo(registry);
  pg_catalog::RegisterServerFunctions(registry);
  registry.BeginFamily("Catalog");
  pg_catalog::RegisterObjectFunctions(registry);
  pg_catalog::RegisterDefinitionFunctions(registry);
  pg_catalog::RegisterPrivilegeFunctions(registry);
  RegisterAggregates(registry);
}

}  // namespace colonnade::sql
