#include "sql/function/function.h"

#include <algorithm>

#include "base/vector/hash.h"
#include "base/work_meter.h"

namespace colonnade::sql {
namespace {

bool IsConstantNull(const Vector& vector) { return vector.is_constant() && vector.IsNull(0); }

std::vector<Vector> FlatOrConstant(std::span<const Vector> arguments) {
  std::vector<Vector> simple;
  simple.reserve(arguments.size());
  for (const Vector& argument : arguments) {
    simple.push_back(argument.is_constant() ? argument : argument.Flatten());
  }
  return simple;
}

// A kernel that is stopped may end early, with any result.
Result<Vector> RunKernel(Kernel kernel, const Call& call) {
  Result<Vector> result = kernel(call);
  TRY(WorkMeter::Check());
  return result;
}

}  // namespace

FunctionContext::FunctionContext(const Session& session, uint64_t stream)
    : session_(&session), random_(session.random_seed ^ HashInteger(static_cast<int64_t>(stream))) {
  // SET has checked the name.
  if (const Result<TimeZone> zone = TimeZone::FindSetting(session.time_zone); zone.ok())
    zone_ = *zone;
}

Result<Vector> BoundFunction::Evaluate(std::span<const Vector> arguments, size_t rows,
                                       FunctionContext& context) const {
  if (rows == 0) return Vector::Allocate(result_type, 0);
  if (function->strict && std::ranges::any_of(arguments, IsConstantNull)) {
    return Vector::Constant(Value::Null(result_type), rows);
  }
  if (rows > 1 && volatility != Volatility::kVolatile &&
      std::ranges::all_of(arguments, &Vector::is_constant)) {
    std::vector<Vector> first;
    for (const Vector& argument : arguments) first.push_back(argument.Slice(0, 1));
    return TRY(RunKernel(kernel, {first, 1, result_type, context})).Repeat(0, rows);
  }
  if (std::ranges::all_of(arguments,
                          [](const Vector& vector) { return vector.codes() == nullptr; })) {
    return RunKernel(kernel, {arguments, rows, result_type, context});
  }
  return RunKernel(kernel, {FlatOrConstant(arguments), rows, result_type, context});
}

Result<Value> BoundFunction::Evaluate(std::span<const Value> arguments,
                                      const Session& session) const {
  std::vector<Vector> vectors;
  vectors.reserve(arguments.size());
  for (const Value& argument : arguments) vectors.push_back(Vector::Constant(argument, 1));
  FunctionContext context(session);
  return TRY(Evaluate(vectors, 1, context)).Get(0);
}

std::unique_ptr<Expansion> BoundFunction::Expand(std::span<const Vector> arguments, size_t rows,
                                                 FunctionContext& context) const {
  return function->set_kernel({FlatOrConstant(arguments), rows, result_type, context});
}

}  // namespace colonnade::sql
