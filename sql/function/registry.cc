#include "sql/function/registry.h"

#include "base/types/ascii.h"
#include "base/types/type_name.h"
#include "sql/function/builtins.h"

namespace colonnade::sql {
namespace {

std::vector<std::string_view> SplitList(std::string_view list) {
  std::vector<std::string_view> items;
  while (!TrimSpace(list).empty()) {
    items.push_back(TrimSpace(ConsumeWhile(list, [](char c) { return c != ','; })));
    Consume(list, ',');
  }
  return items;
}

TypePattern ParsePattern(std::string_view name) {
  for (size_t kind = 1; kind < kPolymorphicNames.size(); ++kind) {
    if (name == kPolymorphicNames[kind]) return {static_cast<TypePattern::Kind>(kind)};
  }
  const bool array = name.ends_with("[]");
  if (array) name.remove_suffix(2);
  const Type type = WithoutModifiers(*FindType(name));
  return {.type = array ? type.WithArray() : type};
}

}  // namespace

Function& FunctionRegistry::Definition::AddOverload(std::string_view signature, Refiner refine) {
  Function function = common_;
  function.refine = refine;
  const size_t arrow = signature.find("->");
  CHECK(arrow != std::string_view::npos);
  for (std::string_view parameter : SplitList(signature.substr(0, arrow))) {
    function.variadic = parameter.ends_with("...");
    if (function.variadic) parameter = TrimSpace(parameter.substr(0, parameter.size() - 3));
    function.parameters.push_back(ParsePattern(parameter));
  }
  for (const std::string_view result : SplitList(signature.substr(arrow + 2))) {
    const size_t space =
        function.kind == FunctionKind::kSetReturning ? result.find(' ') : std::string_view::npos;
    function.result = ParsePattern(result.substr(space + 1));
    if (space == std::string_view::npos) continue;
    function.columns.push_back({std::string(result.substr(0, space)), function.result.type});
  }
  if (function.columns.size() > 1) function.result.type = TypeId::kRecord;
  return *overloads_.emplace_back(&registry_.Insert(std::move(function)));
}

auto FunctionRegistry::Definition::Add(std::string_view signature, Kernel kernel, Refiner refine)
    -> Definition& {
  AddOverload(signature, refine).kernel = kernel;
  return *this;
}

auto FunctionRegistry::Definition::AddSet(std::string_view signature, SetKernel kernel)
    -> Definition& {
  common_.kind = FunctionKind::kSetReturning;
  AddOverload(signature, nullptr).set_kernel = kernel;
  return *this;
}

auto FunctionRegistry::Definition::AddOpaque(std::string_view signature, const void* implementation,
                                             Refiner refine) -> Definition& {
  AddOverload(signature, refine).implementation = implementation;
  return *this;
}

auto FunctionRegistry::Definition::Stable() -> Definition& {
  overloads_.back()->volatility = Volatility::kStable;
  return *this;
}

auto FunctionRegistry::Definition::Alias(std::string_view name) -> Definition& {
  for (const Function* overload : overloads_) {
    Function copy = *overload;
    copy.name = name;
    registry_.Insert(std::move(copy));
  }
  return *this;
}

const FunctionRegistry& FunctionRegistry::Get() {
  static const FunctionRegistry& registry = *[] {
    auto* built = new FunctionRegistry;
    RegisterBuiltins(*built);
    return built;
  }();
  return registry;
}

auto FunctionRegistry::Define(std::string_view name, std::string_view description,
                              FunctionTraits traits) -> Definition {
  Function common = {traits, std::string(name)};
  common.family = family_;
  common.description = description;
  return {*this, std::move(common)};
}

std::span<const Function* const> FunctionRegistry::Find(std::string_view name) const {
  const auto found = by_name_.find(name);
  if (found == by_name_.end()) return {};
  return found->second;
}

Function& FunctionRegistry::Insert(Function function) {
  Function& kept = functions_.emplace_back(std::move(function));
  by_name_[kept.name].push_back(&kept);
  return kept;
}

}  // namespace colonnade::sql
