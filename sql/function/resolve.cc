// Overload resolution, in the steps of the chapter "Type Conversion" of PostgreSQL's manual.
#include "sql/function/resolve.h"

#include <algorithm>
#include <optional>

#include "base/types/type_name.h"
#include "sql/function/registry.h"

namespace colonnade::sql {
namespace {

using Arguments = std::span<const Argument>;
using Candidates = std::vector<const Function*>;
using Kind = TypePattern::Kind;

bool IsUnknown(Type type) { return type.is(TypeId::kUnknown); }

const TypePattern& ParameterAt(const Function& function, size_t index) {
  return function.parameters[std::min(index, function.parameters.size() - 1)];
}

bool IsArrayPattern(const TypePattern& pattern) {
  return pattern.kind == Kind::kAnyArray || pattern.kind == Kind::kAnyCompatibleArray;
}

bool Matches(const TypePattern& pattern, Type type) {
  return pattern.kind == Kind::kExact && pattern.type == WithoutModifiers(type);
}

bool IsPreferred(const TypePattern& pattern) {
  return pattern.kind == Kind::kExact && colonnade::IsPreferred(pattern.type);
}

// Polymorphic parameters count as one category of their own.
TypeCategory CategoryOfPattern(const TypePattern& pattern) {
  return pattern.kind == Kind::kExact ? CategoryOf(pattern.type) : TypeCategory::kUnknown;
}

// The element type that the polymorphic arguments share, if they do.
std::optional<Type> SharedElement(const Function& function, Arguments arguments) {
  std::vector<Argument> elements;
  std::optional<TypeId> required;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const TypePattern& pattern = ParameterAt(function, i);
    Argument element = arguments[i];
    if (pattern.kind <= Kind::kAny) continue;
    if (!IsUnknown(element.type)) {
      if (IsArrayPattern(pattern) && !element.type.array) return std::nullopt;
      if (pattern.kind == Kind::kAnyNonArray && element.type.array) return std::nullopt;
      if (IsArrayPattern(pattern)) element = {element.type.element()};
      if (pattern.kind < Kind::kAnyCompatible) {
        if (required.value_or(element.type.id) != element.type.id) return std::nullopt;
        required = element.type.id;
      }
    }
    elements.push_back(element);
  }
  const Result<Type> common = CommonType(elements, function.name);
  if (!common.ok() || (common->array && std::ranges::any_of(function.parameters, IsArrayPattern))) {
    return std::nullopt;
  }
  return *common;
}

bool Accepts(const Function& function, Arguments arguments) {
  const size_t count = function.parameters.size();
  if (function.variadic ? arguments.size() < count : arguments.size() != count) return false;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const TypePattern& pattern = ParameterAt(function, i);
    if (pattern.kind == Kind::kExact &&
        !CanCast(arguments[i].type, pattern.type, CastContext::kImplicit)) {
      return false;
    }
  }
  return SharedElement(function, arguments).has_value();
}

// Keeps the candidates with the most parameters for which `counts(pattern, argument type)` holds.
template <typename Counts>
void KeepBest(Candidates& candidates, Arguments arguments, Counts counts) {
  const auto score = [&](const Function* function) {
    size_t total = 0;
    for (size_t i = 0; i < arguments.size(); ++i)
      total += counts(ParameterAt(*function, i), arguments[i].type);
    return total;
  };
  size_t best = 0;
  for (const Function* function : candidates) best = std::max(best, score(function));
  std::erase_if(candidates, [&](const Function* function) { return score(function) < best; });
}

// An unknown literal leans to strings, or to the one category on offer, and there to its preferred
// type.
void NarrowByUnknowns(Candidates& candidates, Arguments arguments) {
  Candidates kept = candidates;
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (!IsUnknown(arguments[i].type)) continue;
    const auto category = [&](const Function* f) { return CategoryOfPattern(ParameterAt(*f, i)); };
    const bool any_string = std::ranges::count(candidates, TypeCategory::kString, category) > 0;
    const TypeCategory chosen = any_string ? TypeCategory::kString : category(candidates[0]);
    if (!any_string && std::ranges::count(candidates, chosen, category) < std::ssize(candidates))
      return;
    const auto preferred = [&](const Function* f) {
      return category(f) == chosen && IsPreferred(ParameterAt(*f, i));
    };
    const bool any_preferred = std::ranges::any_of(candidates, preferred);
    std::erase_if(kept, [&](const Function* f) {
      return any_preferred ? !preferred(f) : category(f) != chosen;
    });
  }
  if (!kept.empty()) candidates = kept;
}

// The arguments with each unknown literal taken for the type of all others, if they have just one.
std::optional<std::vector<Argument>> AssumeOneType(Arguments arguments) {
  std::optional<Type> known;
  for (const Argument& argument : arguments) {
    if (IsUnknown(argument.type)) continue;
    if (known && *known != WithoutModifiers(argument.type)) return std::nullopt;
    known = WithoutModifiers(argument.type);
  }
  if (!known) return std::nullopt;
  return std::vector<Argument>(arguments.size(), {*known});
}

const Function* FindExact(std::span<const Function* const> overloads, Arguments arguments) {
  for (const Function* function : overloads) {
    if (std::ranges::equal(function->parameters, arguments, Matches, {}, &Argument::type))
      return function;
  }
  return nullptr;
}

Candidates Choose(std::string_view name, Arguments arguments, bool is_operator) {
  const auto overloads = FunctionRegistry::Get().Find(name);
  const auto assumed = AssumeOneType(arguments);
  if (const Function* exact = FindExact(overloads, is_operator && assumed ? *assumed : arguments)) {
    return {exact};
  }
  Candidates candidates;
  for (const Function* function : overloads) {
    if (Accepts(*function, arguments)) candidates.push_back(function);
  }
  KeepBest(candidates, arguments, Matches);
  KeepBest(candidates, arguments, [](const TypePattern& pattern, Type type) {
    return Matches(pattern, type) ||
           (IsPreferred(pattern) && CategoryOf(pattern.type) == CategoryOf(type));
  });
  if (candidates.size() > 1) NarrowByUnknowns(candidates, arguments);
  if (candidates.size() > 1 && assumed) {
    const auto accepts = [&](const Function* function) { return Accepts(*function, *assumed); };
    if (std::ranges::count_if(candidates, accepts) == 1)
      return {*std::ranges::find_if(candidates, accepts)};
  }
  return candidates;
}

Type Instantiate(const TypePattern& pattern, Type element) {
  if (pattern.kind == Kind::kExact) return pattern.type;
  return IsArrayPattern(pattern) ? element.WithArray() : element;
}

Result<BoundFunction> Bind(const Function& function, Arguments arguments) {
  const Type element = *SharedElement(function, arguments);
  if (element.array && IsArrayPattern(function.result)) {
    return Error(sqlstate::kFeatureNotSupported,
                 "arrays with several dimensions are not supported");
  }
  BoundFunction bound = {
      &function, {}, Instantiate(function.result, element), function.kernel, function.volatility};
  for (size_t i = 0; i < arguments.size(); ++i) {
    const TypePattern& pattern = ParameterAt(function, i);
    const Type given = arguments[i].type;
    Type wanted = Instantiate(pattern, element);
    if (pattern.kind == Kind::kAny) wanted = IsUnknown(given) ? TypeId::kText : given;
    // A cast that changes nothing would only hide a column from the scan's filters.
    const bool as_given = function.kind == FunctionKind::kScalar && pattern.kind == Kind::kExact &&
                          !IsUnknown(given) && given.id != TypeId::kChar &&
                          IsRelabeling(given, wanted);
    bound.argument_types.push_back(as_given ? given : wanted);
  }
  if (function.refine != nullptr) TRY(function.refine(bound, arguments));
  return bound;
}

}  // namespace

Result<BoundFunction> ResolveFunction(std::string_view name, Arguments arguments) {
  const Candidates candidates = Choose(name, arguments, false);
  if (candidates.size() == 1) return Bind(*candidates[0], arguments);
  if (candidates.empty() && arguments.size() == 1) {
    // A type's short name also casts to it, as in date(x).
    const Result<Type> type = FindType(name);
    if (type.ok() && ShortTypeName(*type) == name &&
        CanCast(arguments[0].type, *type, CastContext::kExplicit)) {
      return ResolveCast(arguments[0].type, *type, CastContext::kExplicit);
    }
  }
  std::string types;
  for (const Argument& argument : arguments)
    types += (types.empty() ? "" : ", ") + TypeName(argument.type);
  if (candidates.empty()) {
    return Error(sqlstate::kUndefinedFunction, "function {}({}) does not exist", name, types);
  }
  return Error(sqlstate::kAmbiguousFunction, "function {}({}) is not unique", name, types)
      .WithHint("Add a cast to say which is meant.");
}

Result<BoundFunction> ResolveOperator(std::string_view symbol, Arguments arguments) {
  const Candidates candidates = Choose(symbol, arguments, true);
  if (candidates.size() == 1) return Bind(*candidates[0], arguments);
  const std::string use =
      fmt::format("{}{} {}", arguments.size() == 2 ? TypeName(arguments[0].type) + " " : "", symbol,
                  TypeName(arguments.back().type));
  if (candidates.empty()) {
    return Error(sqlstate::kUndefinedFunction, "operator does not exist: {}", use)
        .WithHint("No operator takes these types. A cast may help.");
  }
  return Error(sqlstate::kAmbiguousFunction, "operator is not unique: {}", use)
      .WithHint("Add a cast to say which is meant.");
}

}  // namespace colonnade::sql
