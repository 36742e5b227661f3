#include "sql/distributed/portability.h"

#include <algorithm>
#include <string_view>

#include "base/types/reg.h"
#include "sql/function/registry.h"
#include "sql/function/resolve.h"
#include "sql/plan/walk.h"

namespace colonnade::sql::distributed {
namespace {

// The families whose stable functions ask nothing of the session but its time and its zone.
constexpr std::string_view kSelfContained[] = {
    "Numbers", "Strings", "Dates and times", "Formatting", "Arrays and rows", "JSON", "Series"};

// Refiners pick a kernel by the widths of decimals, so each mix of narrow and wide ones is a case.
constexpr int32_t kWidths[] = {1, Type::kMaxInt64Digits, Type::kMaxInt64Digits + 1};
constexpr uint32_t kKernelCases = 1 + std::size(kWidths) * std::size(kWidths);

bool IsCast(std::string_view name) { return name == "cast" || name == "try_cast"; }

std::optional<BoundFunction> CastNamed(const FunctionName& name) {
  if (name.argument_types.size() != 1) return std::nullopt;
  const Type from = name.argument_types[0];
  const CastContext context = name.kernel == 0 ? CastContext::kExplicit : CastContext::kAssignment;
  Result<BoundFunction> cast = name.name == "cast" ? ResolveCast(from, name.result_type, context)
                                                   : ResolveTryCast(from, name.result_type);
  return cast.ok() ? std::optional(*std::move(cast)) : std::nullopt;
}

std::optional<Kernel> KernelOf(const Function& function, uint32_t kernel_case) {
  if (kernel_case == 0) return function.kernel;
  if (kernel_case >= kKernelCases || function.refine == nullptr ||
      function.parameters.size() != 2) {
    return std::nullopt;
  }
  const Argument arguments[] = {
      {Type::Decimal(kWidths[(kernel_case - 1) / std::size(kWidths)], 0)},
      {Type::Decimal(kWidths[(kernel_case - 1) % std::size(kWidths)], 0)}};
  BoundFunction probe{&function, {arguments[0].type, arguments[1].type}, {}, function.kernel};
  return function.refine(probe, arguments).ok() ? std::optional(probe.kernel) : std::nullopt;
}

bool IsPortable(const BoundFunction& bound) {
  const Function& function = *bound.function;
  bool is_self_contained = std::ranges::count(kSelfContained, function.family) > 0;
  if (IsCast(function.name)) is_self_contained = !IsReg(bound.result_type.element());
  if (bound.volatility == Volatility::kVolatile) {
    is_self_contained = function.name == "random" || function.name == "gen_random_uuid";
  }
  const bool is_reducing =
      function.kind == FunctionKind::kAggregate || function.kind == FunctionKind::kWindow;
  return (bound.volatility == Volatility::kImmutable || is_self_contained || is_reducing) &&
         NameOf(bound).has_value();
}

}  // namespace

std::optional<BoundFunction> FunctionNamed(const FunctionName& name) {
  if (IsCast(name.name)) return CastNamed(name);
  const std::span<const Function* const> overloads = FunctionRegistry::Get().Find(name.name);
  if (name.overload >= overloads.size()) return std::nullopt;
  const Function& function = *overloads[name.overload];
  const std::optional<Kernel> kernel = KernelOf(function, name.kernel);
  if (!kernel) return std::nullopt;
  return BoundFunction{&function, name.argument_types, name.result_type, *kernel, name.volatility};
}

std::optional<FunctionName> NameOf(const BoundFunction& bound) {
  const std::span<const Function* const> overloads =
      FunctionRegistry::Get().Find(bound.function->name);
  FunctionName name{.name = bound.function->name,
                    .overload = static_cast<uint32_t>(std::ranges::find(overloads, bound.function) -
                                                      overloads.begin()),
                    .argument_types = bound.argument_types,
                    .result_type = bound.result_type,
                    .volatility = bound.volatility};
  for (; name.kernel < kKernelCases; ++name.kernel) {
    if (FunctionNamed(name) == bound) return name;
  }
  return std::nullopt;
}

bool IsPortable(const Expr& expr) {
  return (expr.function == nullptr || IsPortable(*expr.function)) &&
         std::ranges::all_of(expr.arguments, [](const ExprPtr& part) { return IsPortable(*part); });
}

bool IsPortable(const Operation& operation) {
  bool is_portable = !std::holds_alternative<op::SystemScan>(operation);
  ForEachExpr(operation, [&](const ExprPtr& expr) { is_portable &= IsPortable(*expr); });
  const auto check_calls = [&](const auto* holder) {
    if (holder == nullptr) return;
    for (const auto& call : holder->calls) is_portable &= IsPortable(*call.function);
  };
  check_calls(std::get_if<op::Aggregate>(&operation));
  check_calls(std::get_if<op::Window>(&operation));
  return is_portable;
}

}  // namespace colonnade::sql::distributed
