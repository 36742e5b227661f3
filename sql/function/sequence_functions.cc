#include <map>
#include <string_view>

#include "sql/function/builtins.h"
#include "sql/function/kernel.h"
#include "sql/sequences.h"

namespace colonnade::sql {
namespace {

Result<Sequences*> SequencesOf(const Call& call) {
  if (Sequences* sequences = call.context.session().sequences) return sequences;
  return Error(sqlstate::kFeatureNotSupported, "sequences cannot be used here");
}

Result<Vector> NextValue(const Call& call) {
  Sequences& sequences = *TRY(SequencesOf(call));
  if (call[0].is_constant() && !call[0].IsNull(0)) {
    Vector values = Vector::Allocate(TypeId::kBigint, call.rows);
    TRY(sequences.Next(Operand<std::string_view>(call[0])[0],
                       {values.mutable_values<int64_t>(), call.rows}));
    return values;
  }
  // None is drawn until all are at hand, as the caller would start again.
  std::map<std::string_view, size_t> counts;
  const Operand<std::string_view> names(call[0]);
  for (size_t row = 0; row < call.rows; ++row) {
    if (!call[0].IsNull(row)) ++counts[names[row]];
  }
  for (const auto& [name, count] : counts) TRY(sequences.Order(name, count));
  if (sequences.is_short())
    return Error(sqlstate::kSerializationFailure, "values of a sequence are on their way");
  return Map(call, [&](std::string_view name) -> Result<int64_t> {
    int64_t value = 0;
    TRY(sequences.Next(name, {&value, 1}));
    return value;
  });
}

Result<Vector> SetValue(const Call& call) {
  Sequences& sequences = *TRY(SequencesOf(call));
  const auto set = [&](std::string_view name, int64_t value, bool is_called) -> Result<int64_t> {
    TRY(sequences.Set(name, value, is_called));
    return value;
  };
  if (call.arguments.size() == 3) return Map(call, set);
  return Map(call, [&](std::string_view name, int64_t value) { return set(name, value, true); });
}

Result<Vector> CurrentValue(const Call& call) {
  Sequences& sequences = *TRY(SequencesOf(call));
  return Map(call, [&](std::string_view name) { return sequences.Current(name); });
}

Result<Vector> LastValue(const Call& call) {
  return Vector::Constant(Value::Bigint(TRY(TRY(SequencesOf(call))->Last())), call.rows);
}

}  // namespace

void RegisterSequenceFunctions(FunctionRegistry& registry) {
  registry.Define("nextval", "Advances the sequence and gives its new value.", kVolatile)
      .Add("text -> int8", NextValue);
  registry.Define("currval", "What nextval last gave this session for the sequence.", kVolatile)
      .Add("text -> int8", CurrentValue);
  registry.Define("lastval", "What nextval last gave this session.", kVolatile)
      .Add("-> int8", LastValue);
  registry
      .Define("setval", "Sets the sequence's last value, or with `false` its next one.", kVolatile)
      .Add("text, int8 -> int8", SetValue)
      .Add("text, int8, bool -> int8", SetValue);
}

}  // namespace colonnade::sql
